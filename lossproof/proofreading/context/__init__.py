"""What the rest of a document says: its words, its declarations and its equations."""
