//! The op names, types and version of the `fimdram` dialect, shared by the printer and the parser.

use std::fmt::{self, Display};

use fimdram_arch::LANES;
use fimdram_ir::graph::{BinaryOp, Node, Scalar, ScalarId};
use fimdram_program::NodePlacement;
use strum::{Display, EnumString};

use crate::device_op::MemorySpace;
use crate::tiling::TiledOp;

/// The module attribute with the format version. A file without it has version 1.
pub const VERSION_ATTRIBUTE: &str = "fimdram.version";
/// The op of a device node, which is the only one with regions.
pub const LAUNCH_OP: &str = "fimdram.launch";
/// The format version that the printer writes.
pub const VERSION: usize = 2;

pub fn join_with_commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Returns the op name for a node with `placement`.
pub fn get_node_op_name(placement: &NodePlacement) -> &'static str {
    match placement {
        NodePlacement::Input => "fimdram.constant",
        NodePlacement::Host(_) => "fimdram.host",
        NodePlacement::Device { .. } => LAUNCH_OP,
    }
}

/// Returns the op name for a `scalar` of a legalised body.
pub fn get_scalar_op_name(scalar: &Scalar) -> &'static str {
    match scalar {
        Scalar::Binary(BinaryOp::Add, ..) => "fimdram.add",
        Scalar::Binary(BinaryOp::Mul, ..) => "fimdram.mul",
        Scalar::Binary(..) => "fimdram.max",
        Scalar::Unary(..) => "fimdram.relu",
        _ => "fimdram.tile",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
enum TypeKind {
    Tensor,
    Tile,
}

/// `!fimdram.tensor<8x64xf16, host>` or `!fimdram.tile<8x16xf16, bank>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DialectType {
    kind: TypeKind,
    pub shape: Vec<usize>,
    element: String,
    /// `None` is host memory.
    pub space: Option<MemorySpace>,
}

impl DialectType {
    pub fn from_node(node: &Node) -> DialectType {
        let (shape, element) = (node.shape.clone(), node.element.to_string());
        DialectType { kind: TypeKind::Tensor, shape, element, space: None }
    }

    /// The type of a tile of `width` bursts in `space`. An SRF operand has rank 0.
    pub fn from_tile(space: MemorySpace, width: usize) -> DialectType {
        let shape = if space == MemorySpace::Srf { Vec::new() } else { vec![width, LANES] };
        DialectType { kind: TypeKind::Tile, shape, element: "f16".to_owned(), space: Some(space) }
    }

    /// The type of scalar `id` of the body of `tiled`.
    pub fn from_scalar(tiled: &TiledOp, id: ScalarId) -> DialectType {
        match tiled.spaces[id.0] {
            Some(space) => DialectType::from_tile(space, tiled.get_input_width(id)),
            None => DialectType::from_tile(MemorySpace::Grf, tiled.get_tile_width()),
        }
    }

    pub fn parse(text: &str) -> Option<DialectType> {
        let text = text.replace(char::is_whitespace, "");
        let (kind, parameters) = text.strip_prefix("!fimdram.")?.split_once('<')?;
        let (mut element, space) = parameters.strip_suffix('>')?.split_once(',')?;
        let mut shape = Vec::new();
        while let Some((extent, rest)) = element.split_once('x')
            && let Ok(extent) = extent.parse()
        {
            shape.push(extent);
            element = rest;
        }
        let space = if space == "host" { None } else { Some(space.parse().ok()?) };
        Some(DialectType { kind: kind.parse().ok()?, shape, element: element.to_owned(), space })
    }
}

impl Display for DialectType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!fimdram.{}<", self.kind)?;
        self.shape.iter().try_for_each(|extent| write!(f, "{extent}x"))?;
        match self.space {
            Some(space) => write!(f, "{}, {space}>", self.element),
            None => write!(f, "{}, host>", self.element),
        }
    }
}
