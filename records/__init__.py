"""What is known: data types, mining, guides, running examples, and ErrLookup records."""
