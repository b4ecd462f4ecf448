"""The text that hooks give the model: what memory and the broker know, in one block."""
