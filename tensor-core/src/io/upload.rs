//! Sends a checkpoint's tensor to a device. Floats and blocks are converted there, a piece at a time.

use super::data::{Data, Stored, Wanted};
use super::floats::Piece;
use super::{DataType, HostTensor};
use crate::background::Waiting;
use crate::device::{Device, Storage};
use crate::element::{ElementType, Real, bf16, f16};
use crate::error::Result;
use crate::quantized::{Format, Kind, PIECE_BYTES, Planes, Q4_0, Q4_K, Q6_K, Q8_0};
use crate::tensor::Tensor;

/// Whether devices convert from and to this type.
fn is_real(data_type: DataType) -> bool {
    matches!(data_type, DataType::F32 | DataType::F16 | DataType::BF16)
}

/// A field's memory.
pub(super) enum Uploaded {
    Elements(Storage),
    Blocks(Planes),
}

/// It waits only after a conversion that can overflow.
pub(super) async fn send(
    device: &Device,
    data: Data,
    wanted: Wanted,
    waiting: Waiting,
) -> Result<Uploaded> {
    Ok(match wanted {
        Wanted::Elements(element) => {
            Uploaded::Elements(elements(device, data, element, waiting).await?)
        }
        Wanted::Blocks(kind) => Uploaded::Blocks(planes(device, data, kind, waiting).await?),
    })
}

/// The elements of `data` as `element`s.
async fn elements(
    device: &Device,
    data: Data,
    element: ElementType,
    waiting: Waiting,
) -> Result<Storage> {
    let target = DataType::from(element);
    let count: usize = data.shape.iter().product();
    let mut whole = Storage::unwritten(device, count.saturating_mul(element.size()))?;
    match data.stored {
        // A file's `true` may be any byte but zero.
        Stored::Elements(DataType::Bool) if target == DataType::Bool => {
            whole.upload(bytemuck::cast_slice(&data.into_host()?.to_vec::<bool>()?))?;
        }
        Stored::Elements(found) if found == target => whole.upload(&data.bytes)?,
        Stored::Elements(found)
            if device.is_interpreted() || !(is_real(found) && is_real(target)) =>
        {
            whole.upload(data.into_host()?.convert(target)?.as_bytes())?;
        }
        Stored::Blocks(_) if !is_real(target) => {
            let name = data.name.clone();
            let singles = Box::pin(elements(device, data, ElementType::F32, waiting)).await?;
            let singles = singles.download(waiting).await?;
            let singles = HostTensor::from_bytes(name, DataType::F32, &[count], singles)?;
            whole.upload(singles.convert(target)?.as_bytes())?;
        }
        stored => {
            let width = match stored {
                Stored::Elements(_) => 1,
                Stored::Blocks(kind) => kind.block(),
            };
            for piece in pieces(device, &data, width) {
                piece?
                    .convert_into(&data.name, &mut whole, element, waiting)
                    .await?;
            }
        }
    }
    Ok(whole)
}

/// The matrix `data` in the format `kind`, which it has or converts to.
async fn planes(device: &Device, data: Data, kind: Kind, waiting: Waiting) -> Result<Planes> {
    let rows = data.shape[0];
    let width = data.shape[1];
    let data = match data.stored {
        Stored::Blocks(found) if found == kind => {
            return (Codec::of(kind).from_blocks)(device, rows, width, &data.bytes);
        }
        Stored::Elements(found) if !is_real(found) => {
            data.into_host()?.convert(DataType::F32)?.into()
        }
        _ => data,
    };
    let mut planes = Planes::unwritten(device, kind, rows, width)?;
    for piece in pieces(device, &data, width) {
        let piece = &piece?;
        let name = &data.name;
        let planes = &mut planes;
        match piece.element {
            ElementType::F16 => quantize::<f16>(name, piece, width, kind, planes, waiting).await,
            ElementType::BF16 => quantize::<bf16>(name, piece, width, kind, planes, waiting).await,
            _ => quantize::<f32>(name, piece, width, kind, planes, waiting).await,
        }?;
    }
    Ok(planes)
}

async fn quantize<F: Real>(
    name: &str,
    piece: &Piece,
    width: usize,
    kind: Kind,
    planes: &mut Planes,
    waiting: Waiting,
) -> Result<()> {
    let x = piece.view::<F>().strided();
    let x = x.reshape((piece.len() / width, width))?;
    let row = piece.start / width;
    match kind {
        Kind::Q8_0 => planes.quantize::<Q8_0, F>(name, row, x, waiting).await,
        _ => planes.quantize::<Q4_0, F>(name, row, x, waiting).await,
    }
}

/// `data`, which holds floats or blocks, as floats on the device. Each piece is whole rows of
/// `width`, and is sent when it is asked for.
fn pieces(device: &Device, data: &Data, width: usize) -> impl Iterator<Item = Result<Piece>> {
    let (element, row_bytes) = match data.stored {
        Stored::Elements(found) => {
            let element = found.element().unwrap_or(ElementType::F32);
            (element, width * found.size())
        }
        Stored::Blocks(kind) => (ElementType::F32, kind.row_bytes(width)),
    };
    let step = (PIECE_BYTES / (width.max(1) * element.size())).max(1);
    let chunks = data.bytes.chunks(step * row_bytes.max(1));
    chunks.enumerate().map(move |(index, bytes)| {
        let storage = match data.stored {
            Stored::Elements(_) => {
                let mut storage = Storage::unwritten(device, bytes.len())?;
                storage.upload(bytes)?;
                storage
            }
            Stored::Blocks(kind) => {
                let codec = Codec::of(kind);
                let planes = (codec.from_blocks)(device, bytes.len() / row_bytes, width, bytes)?;
                (codec.dequantize)(&planes)?.storage
            }
        };
        Ok(Piece {
            storage,
            element,
            start: index * step * width,
        })
    })
}

/// The functions of a format that is known only at run time.
struct Codec {
    from_blocks: fn(&Device, usize, usize, &[u8]) -> Result<Planes>,
    dequantize: fn(&Planes) -> Result<Floats>,
}

type Floats = Tensor<f32, (usize, usize)>;

impl Codec {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Q8_0 => Self::new::<Q8_0>(),
            Kind::Q4_0 => Self::new::<Q4_0>(),
            Kind::Q4_K => Self::new::<Q4_K>(),
            Kind::Q6_K => Self::new::<Q6_K>(),
        }
    }

    fn new<Q: Format>() -> Self {
        Self {
            from_blocks: Planes::from_blocks::<Q>,
            dequantize: Planes::dequantize::<Q, f32>,
        }
    }
}
