"""The network: input preparation, features, graph convolution, streams and masks."""
