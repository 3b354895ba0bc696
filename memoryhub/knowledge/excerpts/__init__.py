"""What earlier turns found out, handed over at a prompt that is about the same thing."""
