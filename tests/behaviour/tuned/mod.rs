//! The tuned ops: matrix products, attention, convolution and row statistics.
