//! The standard benchmark cases in Burn, on wgpu's Vulkan backend with autotune. It prints a JSON
//! line for each case named.

use std::time::Instant;

use burn::tensor::ops::ConvOptions;
use burn::tensor::{DType, Device, DeviceKind, Distribution, Int, Tensor, activation, module};

const ROWS: [usize; 2] = [16384, 4096];

struct Bench(Device);

impl Bench {
    fn typed<const D: usize>(&self, shape: [usize; D], dtype: DType) -> Tensor<D> {
        Tensor::random(shape, Distribution::Normal(0.0, 1.0), (&self.0, dtype))
    }

    fn normal<const D: usize>(&self, shape: [usize; D]) -> Tensor<D> {
        self.typed(shape, DType::F32)
    }

    /// The median of 7 batches of about 30 ms, as in the main program.
    fn time<T>(&self, call: impl Fn() -> T) -> f64 {
        let batch = |calls: usize| {
            self.0.sync().expect("the device works");
            let start = Instant::now();
            // The last result stays alive, so that fusion can't drop all of the work.
            let last = (0..calls).fold(None, |_, _| Some(call()));
            self.0.sync().expect("the device works");
            drop(last);
            start.elapsed().as_secs_f64() / calls as f64
        };
        let next = |calls| (0.03 / batch(calls)).ceil().min(20_000.0) as usize;
        // The first calls compile and tune. The GPU's clock then needs a while under load to rise.
        let (mut calls, start) = ((0..3).fold(1, |calls, _| next(calls)), Instant::now());
        while start.elapsed().as_millis() < 600 {
            calls = next(calls);
        }
        let mut times: Vec<f64> = (0..7).map(|_| batch(calls)).collect();
        times.sort_by(f64::total_cmp);
        1e3 * times[3]
    }

    fn add(&self, length: usize) -> f64 {
        let (a, b) = (self.normal([length]), self.normal([length]));
        self.time(|| a.clone() + b.clone())
    }

    fn rows<T>(&self, call: impl Fn(Tensor<2>) -> T) -> f64 {
        let x = self.normal(ROWS);
        self.time(|| call(x.clone()))
    }

    fn matmul(&self, [m, k, n]: [usize; 3], dtype: DType) -> f64 {
        let (a, b) = (self.typed([m, k], dtype), self.typed([k, n], dtype));
        self.time(|| a.clone().matmul(b.clone()))
    }

    fn minilm(&self, batch: usize, tokens: usize) -> f64 {
        let linear = |ins, outs| {
            let (weight, bias) = (self.normal([ins, outs]) * 0.05, self.normal([outs]) * 0.05);
            move |x: Tensor<3>| module::linear(x, weight.clone(), Some(bias.clone()))
        };
        let (gain, bias) = (self.normal([384]), self.normal([384]));
        let norm = |x: Tensor<3>| module::layer_norm(x, gain.clone(), Some(bias.clone()), 1e-12);
        let sizes = [
            (384, 384),
            (384, 384),
            (384, 384),
            (384, 384),
            (384, 1536),
            (1536, 384),
        ];
        let layers: Vec<_> = (0..6)
            .map(|_| sizes.map(|(ins, outs)| linear(ins, outs)))
            .collect();
        let (words, positions) = (self.normal([30522, 384]), self.normal([1, tokens, 384]));
        let ids = Tensor::<2, Int>::random(
            [batch, tokens],
            Distribution::Uniform(0.0, 30000.0),
            &self.0,
        );
        self.time(|| {
            let embedded = norm(module::embedding(words.clone(), ids.clone()) + positions.clone());
            layers
                .iter()
                .fold(embedded, |x, [query, key, value, output, widen, narrow]| {
                    let [q, k, v] = [query, key, value].map(|project| {
                        project(x.clone())
                            .reshape([batch, tokens, 12, 32])
                            .swap_dims(1, 2)
                    });
                    let context = module::attention(q, k, v, None, None, Default::default());
                    let x = norm(output(context.swap_dims(1, 2).reshape([batch, tokens, 384])) + x);
                    norm(narrow(activation::gelu(widen(x.clone()))) + x)
                })
        })
    }

    fn case(&self, name: &str) -> Option<f64> {
        Some(match name {
            "launch" => self.add(1024),
            "add" => self.add(1 << 26),
            "softmax" => self.rows(|x| activation::softmax(x, 1)),
            "layer_norm" => {
                let (gain, bias) = (self.normal([ROWS[1]]), self.normal([ROWS[1]]));
                self.rows(|x| module::layer_norm(x, gain.clone(), Some(bias.clone()), 1e-5))
            }
            "sum_rows" => self.rows(|x| x.sum_dim(1)),
            "roll" => self.rows(|x| x.roll(&[3, 5], &[0, 1])),
            "matmul_f32" => self.matmul([4096; 3], DType::F32),
            "matmul_ragged" => self.matmul([4095, 4097, 4093], DType::F32),
            "matmul_f16" => self.matmul([4096; 3], DType::F16),
            "attention_f16" => {
                let [q, k, v] = [(); 3].map(|()| self.typed([4, 16, 4096, 64], DType::F16));
                self.time(|| {
                    module::attention(
                        q.clone(),
                        k.clone(),
                        v.clone(),
                        None,
                        None,
                        Default::default(),
                    )
                })
            }
            "conv2d" => {
                let (x, filter) = (
                    self.normal([32, 128, 56, 56]),
                    self.normal([128, 128, 3, 3]),
                );
                self.time(|| {
                    module::conv2d(
                        x.clone(),
                        filter.clone(),
                        None,
                        ConvOptions::new([1, 1], [1, 1], [1, 1], 1),
                    )
                })
            }
            "minilm_1" => self.minilm(1, 16),
            "minilm_32" => self.minilm(32, 128),
            _ => return None,
        })
    }
}

fn main() {
    let bench = Bench(Device::vulkan(DeviceKind::DefaultDevice));
    for name in std::env::args().skip(1) {
        match bench.case(&name) {
            Some(ms) => println!(r#"{{"case": "{name}", "ms": {ms:.6}}}"#),
            None => eprintln!("there is no case `{name}`"),
        }
    }
}
