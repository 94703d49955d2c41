//! Tests the graph structure that later stages rely on.

use fimdram_compiler::graph::{BinaryOp, ElementType, Graph, Origin, Reduction, Scalar, TensorId};
use fimdram_compiler::import::{ReadOptions, read};

fn import_graph(text: &str) -> Graph {
    read(text, &ReadOptions::default()).unwrap()
}

fn get_load_strides(graph: &Graph, node: usize) -> Vec<Vec<isize>> {
    graph.nodes[node]
        .as_generic_op()
        .unwrap()
        .body
        .iter_loads()
        .map(|load| load.strides.clone())
        .collect()
}

fn import_vecmat(sum: &str) -> Graph {
    import_graph(&format!(
        "func.func @f(%x: tensor<65536xf16>, %w: tensor<65536x131072xf16>) -> tensor<131072x{sum}> {{
           %zero = arith.constant 0.0 : {sum}
           %e = tensor.empty() : tensor<131072x{sum}>
           %start = linalg.fill ins(%zero : {sum}) outs(%e : tensor<131072x{sum}>) -> tensor<131072x{sum}>
           %y = linalg.vecmat ins(%x, %w : tensor<65536xf16>, tensor<65536x131072xf16>)
                              outs(%start : tensor<131072x{sum}>) -> tensor<131072x{sum}>
           return %y : tensor<131072x{sum}>
         }}"
    ))
}

#[test]
fn imports_vecmat_as_fill_reduction_and_add() {
    let graph = import_vecmat("f32");
    assert_eq!((graph.iter_arguments().count(), graph.nodes.len()), (2, 5));
    assert_eq!(graph.nodes[2].as_generic_op().unwrap().body.scalars, [Scalar::from_float(0.0)]);
    let product = graph.nodes[3].as_generic_op().unwrap();
    let sum = Reduction { extents: vec![65536], combiner: BinaryOp::Add, ty: ElementType::F32 };
    assert_eq!((&product.reduction, product.body.scalars.len()), (&Some(sum), 3));
    assert_eq!(get_load_strides(&graph, 3), [[0, 1], [1, 131072]]);
    assert_eq!(graph.nodes[3].location.line, 5);
    assert_eq!(graph.nodes[4].get_inputs(), [TensorId(2), TensorId(3)]);
    assert_eq!(graph.results, [TensorId(4)]);
}

#[test]
fn sets_wide_arithmetic_only_for_non_f16_arithmetic() {
    assert!(import_vecmat("f32").has_non_f16_arithmetic);
    assert!(!import_vecmat("f16").has_non_f16_arithmetic);
    let widen = "func.func @f(%x: f16) -> f32 { %y = arith.extf %x : f16 to f32 return %y : f32 }";
    assert!(!import_graph(widen).has_non_f16_arithmetic);
}

#[test]
fn imports_affine_extract_as_load() {
    let graph = import_graph(
        "func.func @f(%x: tensor<8xf16>) -> tensor<4xf16> {
           %y = tensor.generate {
           ^bb0(%i: index):
             %j = arith.addi %i, %i : index
             %element = tensor.extract %x[%j] : tensor<8xf16>
             tensor.yield %element : f16
           } : tensor<4xf16>
           return %y : tensor<4xf16>
         }",
    );
    assert_eq!(get_load_strides(&graph, 1), [[2]]);
}

#[test]
fn decodes_shared_resource_once() {
    let graph = import_graph(
        r#"func.func @f() -> (tensor<2xf16>, tensor<1x2xf16>) {
             %a = arith.constant dense_resource<w> : tensor<2xf16>
             %b = arith.constant dense_resource<w> : tensor<1x2xf16>
             return %a, %b : tensor<2xf16>, tensor<1x2xf16>
           }
           {-# dialect_resources: { builtin: { w: "0x02000000003C0040" } } #-}"#,
    );
    assert_eq!(graph.constants.len(), 1);
    assert!(graph.nodes.iter().all(|node| node.origin == Origin::Constant(0)));
}
