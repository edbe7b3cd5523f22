//! Prints a description as a tree.

use std::fmt;

use super::{
    Access, Description, DimDescription, Ownership, ParamDescription, SharedDescription, figure,
    join,
};

impl fmt::Display for DimDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fixed {
            Some(extent) if !self.name.contains('<') => write!(f, "{} = {extent}", self.name),
            _ => f.write_str(self.name),
        }
    }
}

impl Ownership {
    pub(super) fn marker(&self) -> &'static str {
        match self {
            Self::Each => "each",
            Self::Tile(_) => "tile",
            Self::Block(_) => "block",
            Self::Scatter => "scatter",
        }
    }
}

impl fmt::Display for Ownership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Each | Self::Scatter => write!(f, "#[{}]", self.marker()),
            Self::Tile(sizes) | Self::Block(sizes) => write!(
                f,
                "#[{}({})]",
                self.marker(),
                join(
                    sizes
                        .iter()
                        .map(|size| size.map_or("..".to_owned(), figure))
                )
            ),
        }
    }
}

impl fmt::Display for ParamDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let access = match self.access {
            Access::Scalar => "scalar",
            Access::Shape => "shape",
            Access::Read if self.optional => "optional input",
            Access::Read => "input",
            Access::Write => "output",
        };
        let parts = [
            Some(access.to_owned()),
            self.element.map(str::to_owned),
            self.shape.clone(),
            self.line_size
                .map(|size| format!("lines of {}", figure(size))),
            self.role.map(|role| format!("role {role}")),
            self.ownership.as_ref().map(Ownership::to_string),
            self.strided.then(|| "#[strided]".to_owned()),
            self.extent_of.map(|name| format!("#[extent({name})]")),
        ];
        write!(f, "{}: {}", self.name, join(parts.into_iter().flatten()))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |array: &SharedDescription| {
            array
                .bytes
                .map_or("its size depends on the arguments".to_owned(), |bytes| {
                    format!("{bytes} bytes")
                })
        };
        let or_none = |text: String| {
            if text.is_empty() {
                "none".to_owned()
            } else {
                text
            }
        };
        let shared = if self.shared.is_empty() {
            "none of its own".to_owned()
        } else {
            format!("at most {} bytes", figure(self.shared_budget))
        };
        let mut branches = vec![
            (
                "arguments".to_owned(),
                self.params.iter().map(ToString::to_string).collect(),
            ),
            (
                format!(
                    "constants: {}",
                    or_none(join(
                        self.constants
                            .iter()
                            .map(|(name, value)| format!("{name} = {value}"))
                    ))
                ),
                Vec::new(),
            ),
            (
                format!("requires: {}", or_none(join(&self.requires))),
                Vec::new(),
            ),
            (
                format!("workgroup: {} invocations", figure(self.workgroup_size)),
                Vec::new(),
            ),
            (format!("grid: {}", self.grid), Vec::new()),
            (
                format!("shared memory: {shared}"),
                self.shared
                    .iter()
                    .map(|array| format!("{}: {}", array.ty, size(array)))
                    .collect(),
            ),
            (
                format!("device features: {}", or_none(join(&self.features))),
                Vec::new(),
            ),
        ];
        let mut owners = self.params.iter().map(|param| &param.ownership);
        if owners.any(|owner| matches!(owner, Some(Ownership::Block(_)))) {
            let head = if self.choices.is_empty() {
                "blocks: `describe_on` says how a device computes them"
            } else {
                "blocks"
            };
            branches.insert(branches.len() - 1, (head.to_owned(), self.choices.clone()));
        }
        if let Some(analysis) = &self.analysis {
            branches.insert(branches.len() - 1, (analysis.heading(), analysis.lines()));
        }
        branches.extend(self.resources.map(|resources| {
            let text = format!(
                "each invocation: {} registers, {} bytes spilled",
                resources.registers, resources.spilled_bytes
            );
            (text, Vec::new())
        }));
        write!(f, "kernel {}", self.name)?;
        for (place, (branch, leaves)) in branches.iter().enumerate() {
            write!(
                f,
                "\n{} {branch}",
                if place + 1 == branches.len() {
                    "└─"
                } else {
                    "├─"
                }
            )?;
            for (place, leaf) in leaves.iter().enumerate() {
                write!(
                    f,
                    "\n│  {} {leaf}",
                    if place + 1 == leaves.len() {
                        "└─"
                    } else {
                        "├─"
                    }
                )?;
            }
        }
        Ok(())
    }
}
