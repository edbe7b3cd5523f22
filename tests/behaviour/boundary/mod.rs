//! Files, and tensors that are known only at run time.
