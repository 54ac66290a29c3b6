"""Finding records: the store, template matching, keywords and vectors."""
