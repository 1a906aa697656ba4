"""What one formula means, by the way the document uses its letters."""
