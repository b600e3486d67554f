// OpenRefine puts an IRI into an address without escaping its "#", and a browser does not send what follows that.
if (location.hash) {
  location.replace(`${location.pathname}${location.search}%23${location.hash.slice(1).replaceAll("#", "%23")}`);
}
