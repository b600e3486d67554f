"""The algorithms: values and arrays in, values and arrays out."""
