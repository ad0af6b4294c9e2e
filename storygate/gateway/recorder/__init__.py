"""The recorder: a loopback proxy between app code and its providers."""
