//! Tensor file formats, and the binding of their tensors to kernel arguments.

use std::io::{Cursor, Write};

use half::{bf16, f16};
use serde_json::{Map, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::common::TestDirectory;

const W: [u8; 6] = [1, 2, 3, 4, 5, 6];
const X: [u8; 3] = [1, 10, 100];

/// Encodes `number` as little-endian bytes of the NumPy type `kind`, such as `f2`.
fn encode_scalar(kind: &str, number: u8) -> Vec<u8> {
    match kind {
        "f2" => f16::from(number).to_le_bytes().into(),
        "b2" => bf16::from(number).to_le_bytes().into(),
        "f4" => f32::from(number).to_le_bytes().into(),
        "f8" => f64::from(number).to_le_bytes().into(),
        _ => u64::from(number).to_le_bytes()[..kind[1..].parse().unwrap()].into(),
    }
}

fn encode_npy(version: u8, descr: &str, shape: &str, fortran: bool, numbers: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    // Not padded, so that the data is unaligned too.
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    let data = numbers.iter().flat_map(|&number| {
        let bytes = encode_scalar(&descr[1..], number);
        if descr.starts_with('>') { bytes.into_iter().rev().collect() } else { bytes }
    });
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), &data.collect::<Vec<_>>()].concat()
}

fn encode_npz(method: CompressionMethod, [w, x]: [&str; 2]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [
        (x, encode_npy(1, "<f8", "(3,)", false, &X)),
        (w, encode_npy(1, "<f4", "(2, 3)", false, &W)),
    ] {
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        zip.start_file(format!("{name}.npy"), options).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Encodes a `.safetensors` file with `layer.0.weight` of type `dtype` and `x` of type U8.
fn encode_safetensors(dtype: &str, kind: &str) -> Vec<u8> {
    let (mut header, mut data) = (Map::new(), Vec::new());
    let tensors =
        [("x", "U8", "u1", &[3][..], &X[..]), ("layer.0.weight", dtype, kind, &[2, 3], &W)];
    for (name, dtype, kind, shape, numbers) in tensors {
        let start = data.len();
        data.extend(numbers.iter().flat_map(|&number| encode_scalar(kind, number)));
        header.insert(
            name.into(),
            json!({ "dtype": dtype, "shape": shape, "data_offsets": [start, data.len()] }),
        );
    }
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}

#[track_caller]
fn assert_matvec_result(directory: &TestDirectory, inputs: &str) {
    directory
        .run(&format!("run example:matvec {inputs} --channels 1 --out out"))
        .assert_output(0, &[]);
    assert_eq!(directory.read_tensor("out/result0.npy").values().to_f64(), [321.0, 654.0]);
}

#[test]
fn reads_npy_of_every_version_type_and_order() {
    for version in 1..=3 {
        for kind in ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"] {
            for (order, fortran) in [('<', false), ('<', true), ('>', false), ('>', true)] {
                let numbers = if fortran { [1, 4, 2, 5, 3, 6] } else { W };
                let file =
                    encode_npy(version, &format!("{order}{kind}"), "(2, 3)", fortran, &numbers);
                let tensor = fimdram::npy::read(file.into()).unwrap();
                assert_eq!(
                    (tensor.shape(), tensor.values().to_f64()),
                    (&[2, 3][..], W.map(f64::from).to_vec())
                );
            }
        }
    }
}

#[test]
fn binds_npz_members_by_name_position_and_selection() {
    let directory = TestDirectory::new();
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        for names in [["w", "x"], ["arr_0", "arr_1"], ["arg0", "arg1"]] {
            directory.write("in.npz", encode_npz(method, names));
            assert_matvec_result(&directory, "in.npz");
        }
    }
    directory.run("compile example:matvec --shape 2x3,3").assert_output(0, &["wrote matvec.fim"]);
    directory.run("run matvec.fim in.npz").assert_output(0, &[]);

    let mut contents = encode_npz(CompressionMethod::Stored, ["matrix", "vector"]);
    directory.write("in.npz", &contents);
    assert_matvec_result(&directory, "in.npz:matrix,vector");
    directory.assert_rejects(
        "run example:matvec in.npz",
        &["named after argument 0", "contains matrix, vector"],
    );
    let element_offset = contents.windows(4).position(|bytes| bytes == 6f32.to_le_bytes()).unwrap();
    contents[element_offset] ^= 1;
    directory.write("in.npz", &contents);
    directory
        .assert_rejects("run example:matvec in.npz:matrix,vector", &["in.npz:matrix", "checksum"]);
    directory.write("in.npz", &contents[..100]);
    directory.assert_rejects("run example:matvec in.npz", &["in.npz", "cannot be read as .npz"]);
}

#[test]
fn name_binding_skips_output_arguments() {
    let directory = TestDirectory::new();
    let source = "func.func @f(%y: memref<2xf16>, %w: memref<2x3xf16>, %x: memref<3xf16>) {
      %zero = arith.constant 0.0 : f16
      linalg.fill ins(%zero : f16) outs(%y : memref<2xf16>)
      linalg.matvec ins(%w, %x : memref<2x3xf16>, memref<3xf16>) outs(%y : memref<2xf16>)
      return
    }";
    directory.write("k.mlir", source);
    for names in [["w", "x"], ["arr_0", "arr_1"]] {
        directory.write("in.npz", encode_npz(CompressionMethod::Stored, names));
        directory.run("run k.mlir in.npz --out out").assert_output(0, &[]);
        assert_eq!(directory.read_tensor("out/result0.npy").values().to_f64(), [321.0, 654.0]);
    }
    directory.write("in.npz", encode_npz(CompressionMethod::Stored, ["y", "w"]));
    directory.assert_rejects("run k.mlir in.npz", &["in.npz:y is named after argument 0"]);
}

#[test]
fn reads_safetensors_of_every_type() {
    let directory = TestDirectory::new();
    for (dtype, kind) in
        [("BF16", "b2"), ("F16", "f2"), ("F32", "f4"), ("F64", "f8"), ("I64", "i8"), ("I8", "i1")]
    {
        directory.write("m.safetensors", encode_safetensors(dtype, kind));
        assert_matvec_result(&directory, "m.safetensors:layer.0.weight m.safetensors");
    }
    let run = "run example:matvec m.safetensors:layer.0.weight,x";
    directory.assert_rejects(
        &run.replace(".0.", ".1."),
        &["no tensor `layer.1.weight`", "contains layer.0.weight, x"],
    );
    directory.write("m.safetensors", encode_safetensors("F8_E4M3", "u1"));
    directory.assert_rejects(run, &["m.safetensors:layer.0.weight", "F8_E4M3"]);
    let contents = encode_safetensors("F32", "f4");
    for length in [0, 7, 30, contents.len() - 1] {
        directory.write("m.safetensors", &contents[..length]);
        directory.assert_rejects(run, &["cannot be read as .safetensors"]);
    }
    directory
        .write("m.safetensors", [&contents[..contents.len() - 4], &7e4f32.to_le_bytes()].concat());
    directory.assert_rejects(run, &["m.safetensors:layer.0.weight", "element 5 is 70000", "f16"]);
}

/// Encodes a `.safetensors` file with one U8 tensor.
fn encode_single_tensor(name: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let header =
        json!({ name: { "dtype": "U8", "shape": shape, "data_offsets": [0, data.len()] } });
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn rejects_tensor_named_after_other_argument() {
    let directory = TestDirectory::new();
    let source = "func.func @subtract(%a: tensor<1xf16>, %b: tensor<1xf16>) -> tensor<1xf16> {
      %difference = arith.subf %a, %b : tensor<1xf16>
      return %difference : tensor<1xf16>
    }";
    directory.write("k.mlir", source);
    directory.run("compile k.mlir").assert_output(0, &[]);
    directory.write(
        "stage.mlir",
        directory.run("compile k.mlir --emit selected").assert_output(0, &[]).stdout,
    );
    for (name, value) in [("a", 5), ("b", 3), ("arg1", 3), ("other", 1)] {
        directory.write(&format!("{name}.safetensors"), encode_single_tensor(name, &[1], &[value]));
    }
    let expand = |inputs: &str| inputs.replace('*', ".safetensors");
    for kernel in ["k.mlir", "k.fim", "stage.mlir"] {
        for inputs in ["b* a*", "b* other*", "b*:b a*:a", "arg1* a*", "a*:b=a other*"] {
            let expected = "named after argument 1 (%b), but would be bound to argument 0 (%a)";
            directory.assert_rejects(
                &format!("run {kernel} {}", expand(inputs)),
                &[expected, "FILE:a=NAME"],
            );
        }
        directory
            .assert_rejects(&expand(&format!("run {kernel} a* a*")), &["argument 0 (%a), but"]);
    }
    directory
        .assert_rejects(&expand("run k.mlir a*:c=a b*"), &["`c=a` names no argument", "%a, %b"]);

    let accepted = [
        ("k.mlir a* b*", 2.0),
        ("k.mlir other* arg1*", -2.0),
        ("k.fim b*:a=b a*:arg1=a", -2.0),
        ("stage.mlir a*:a other*:other", 4.0),
    ];
    for (arguments, expected) in accepted {
        directory.run(&format!("run {} --out out", expand(arguments))).assert_output(0, &[]);
        assert_eq!(directory.read_tensor("out/result0.npy").values().to_f64(), [expected]);
    }

    // `%arg0` is the second argument, although `arg0` can also mean the first.
    directory.write("k.mlir", source.replace("%b", "%arg0"));
    directory.write("arg0.safetensors", encode_single_tensor("arg0", &[1], &[1]));
    directory.assert_rejects(&expand("run k.mlir arg0* other*"), &["argument 1 (%arg0), but"]);
}

#[test]
fn reads_sharded_safetensors_through_index() {
    const INDEX: &str = "model/model.safetensors.index.json";
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.join("model")).unwrap();
    directory.write("model/1.safetensors", encode_single_tensor("w", &[2, 3], &W));
    directory.write("model/2.safetensors", encode_single_tensor("x", &[3], &X));
    let write_index = |shard_of_x: &str| {
        let weight_map = json!({ "w": "1.safetensors", "x": shard_of_x, "unused": "absent" });
        let index = json!({ "metadata": { "total_size": 9 }, "weight_map": weight_map });
        directory.write(INDEX, index.to_string());
    };
    write_index("2.safetensors");
    assert_matvec_result(&directory, INDEX);
    assert_matvec_result(&directory, &format!("{INDEX}:w,x"));

    let command = format!("run example:matvec {INDEX}");
    directory
        .assert_rejects(&format!("{command}:w,y"), &["no tensor `y`", "contains unused, w, x"]);
    directory
        .assert_rejects(&format!("{command} --trace model/2.safetensors"), &["already an input"]);
    directory.write("model/truncated.safetensors", [1, 2, 3]);
    directory.write("model/pytorch_model.bin", LEGACY_PYTORCH_FILE);
    let cases = [
        ("3.safetensors", "shard model/3.safetensors: "),
        ("1.safetensors", "shard model/1.safetensors: the file has no tensor `x`"),
        ("truncated.safetensors", "cannot be read as .safetensors"),
        ("pytorch_model.bin", "PyTorch file"),
        ("../model/2.safetensors", "outside the directory of the index"),
    ];
    for (shard, cause) in cases {
        write_index(shard);
        directory.assert_rejects(&command, &[INDEX, shard, cause]);
    }
    directory.write(INDEX, r#"{"model_type": "gpt2"}"#);
    directory.assert_rejects(&command, &[INDEX, "safetensors index", "weight_map"]);
}

/// The start of what `torch.save` writes with `_use_new_zipfile_serialization=False`.
const LEGACY_PYTORCH_FILE: &[u8] = b"\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.";

#[test]
fn detects_pytorch_files_by_content() {
    let directory = TestDirectory::new();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("weights/data.pkl", SimpleFileOptions::default()).unwrap();
    zip.write_all(b"\x80\x02}.").unwrap();
    for contents in [&zip.finish().unwrap().into_inner()[..], LEGACY_PYTORCH_FILE] {
        for name in ["w.pt", "pytorch_model.bin", "w.ckpt", "w.npz", "w.safetensors"] {
            directory.write(name, contents);
            for input in [name, &format!("{name}:w,x")] {
                let run = directory.run(&format!("run example:matvec {input} --json"));
                let error =
                    run.assert_output(2, &["safetensors.torch.save_file"]).parse_json()["error"]
                        .to_string();
                assert!(error.contains(&format!("{name}: PyTorch files (.pt)")), "{error}");
            }
            directory.assert_rejects(&format!("run {name}"), &["PyTorch file", "torch-mlir"]);
        }
    }
    directory.write("other.pth", "some other content");
    directory.assert_rejects("run example:matvec other.pth", &["PyTorch file"]);
    directory.write("w.gguf", "GGUF and more");
    directory
        .assert_rejects("run example:matvec w.gguf:w", &["w.gguf: ", "an input is a .npy, .npz"]);
    directory.write("w.npy", encode_npy(1, "<f4", "(2, 3)", false, &W));
    directory.assert_rejects("run example:matvec w.npy:w", &["no named tensors"]);
}
