"""What an id is, and how ids are held and matched."""
