"""`kgbrief serve`: the JSON API, the web page, and the protocols of OpenRefine and DBpedia Spotlight."""
