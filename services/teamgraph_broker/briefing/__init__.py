"""The team's part of the text that hooks give the model. It is served here so that it arrives while memory is down."""
