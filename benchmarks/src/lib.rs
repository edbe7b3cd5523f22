//! Speed, beside PyTorch and Burn.
