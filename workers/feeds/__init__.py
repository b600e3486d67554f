"""Following feeds: which there are, and how what they announce becomes jobs."""
