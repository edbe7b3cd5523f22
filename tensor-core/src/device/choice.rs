//! Names for the devices of a machine.

use std::fmt;

use crate::error::{Error, Result};

const VARIABLE: &str = "TENSOR_CORE_DEVICE";

/// One of a machine's devices, for [`Device::open`](super::Device::open).
///
/// It prints as `TENSOR_CORE_DEVICE` takes it.
///
/// ```
/// assert_eq!(tensor_core::DeviceChoice::Cuda(1).to_string(), "cuda:1");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// An NVIDIA card through CUDA, numbered as CUDA does.
    Cuda(usize),
    /// A wgpu adapter. The best is number 0.
    Gpu(usize),
    /// The CPU device, which checks kernels.
    Cpu,
    /// The native device, which runs them at the CPU's speed.
    Native,
}

/// One row of [`Device::list`](super::Device::list).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedDevice {
    /// What opens it.
    pub choice: DeviceChoice,
    /// Its [`name`](super::Device::name).
    pub name: String,
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Cuda(number) => format!("cuda:{number}"),
            Self::Gpu(number) => format!("gpu:{number}"),
            Self::Cpu => "cpu".to_owned(),
            Self::Native => "native".to_owned(),
        })
    }
}

impl fmt::Display for ListedDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8}{}", self.choice, self.name)
    }
}

/// What the environment asks of [`Device::auto`](super::Device::auto).
#[derive(Debug, PartialEq, Eq)]
pub enum Wish {
    Best,
    AnyCuda,
    AnyGpu,
    Exactly(DeviceChoice),
}

impl Wish {
    pub fn from_environment() -> Result<Self> {
        let text = std::env::var_os(VARIABLE).unwrap_or_default();
        let text = text.to_string_lossy();
        Self::parse(&text).ok_or_else(|| Error::Environment {
            variable: VARIABLE,
            found: text.into_owned(),
            expected: "`gpu` or `cpu`, to `cuda` or `native`, or to one of several devices, as in `cuda:1`",
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        Some(match (text.as_str(), text.split_once(':')) {
            ("" | "auto", _) => Self::Best,
            ("cuda", _) => Self::AnyCuda,
            ("gpu", _) => Self::AnyGpu,
            ("cpu", _) => Self::Exactly(DeviceChoice::Cpu),
            ("native", _) => Self::Exactly(DeviceChoice::Native),
            (_, Some(("cuda", number))) => Self::Exactly(DeviceChoice::Cuda(number.parse().ok()?)),
            (_, Some(("gpu", number))) => Self::Exactly(DeviceChoice::Gpu(number.parse().ok()?)),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_read_as_it_prints() {
        for choice in [
            DeviceChoice::Cuda(3),
            DeviceChoice::Gpu(0),
            DeviceChoice::Cpu,
            DeviceChoice::Native,
        ] {
            let text = format!(" {}\r\n", choice.to_string().to_uppercase());
            assert_eq!(Wish::parse(&text), Some(Wish::Exactly(choice)));
        }
        for text in ["cuda:", "cuda:-1", "cpu:0", "cuda:0:1", "metal"] {
            assert_eq!(Wish::parse(text), None, "{text}");
        }
    }
}
