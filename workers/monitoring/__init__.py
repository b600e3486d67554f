"""For the operator: how the queue stands, and checks of all that kgbrief stands on."""
