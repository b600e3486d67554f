"""Reading URIs, lists and documents as users really type and save them."""
