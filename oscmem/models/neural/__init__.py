"""Code shared by the LSTM and the texture network: array operations, model files and the training loop."""
