"""ES-LDA (Pouriyeh et al. 2017): a topic model whose topics are predicates and whose words are objects."""
