#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
#map2 = affine_map<() -> ()>
module {
  func.func @main(%arg0: tensor<20x3xf16>, %arg1: tensor<20x3xf16>, %arg2: tensor<16x20xf16>, %arg3: tensor<16x3xf16>) -> (tensor<20x3xf16>, tensor<20x3xf16>, tensor<f16>) {
    %c2_i64 = arith.constant 2 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f16
    %cst_1 = arith.constant 1.000000e-01 : f64
    %cst_2 = arith.constant 9.000000e-01 : f64
    %cst_3 = arith.constant 1.600000e+01 : f16
    %cst_4 = arith.constant 4.800000e+01 : f16
    %0 = tensor.empty() : tensor<16x3xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<16x3xf32>) -> tensor<16x3xf32>
    %2 = linalg.matmul ins(%arg2, %arg0 : tensor<16x20xf16>, tensor<20x3xf16>) outs(%1 : tensor<16x3xf32>) -> tensor<16x3xf32>
    %3 = tensor.empty() : tensor<16x3xf16>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<16x3xf32>) outs(%3 : tensor<16x3xf16>) {
    ^bb0(%in: f32, %out: f16):
      %22 = arith.truncf %in : f32 to f16
      linalg.yield %22 : f16
    } -> tensor<16x3xf16>
    %5 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%4, %arg3 : tensor<16x3xf16>, tensor<16x3xf16>) outs(%3 : tensor<16x3xf16>) {
    ^bb0(%in: f16, %in_5: f16, %out: f16):
      %22 = arith.subf %in, %in_5 : f16
      linalg.yield %22 : f16
    } -> tensor<16x3xf16>
    %6 = tensor.empty() : tensor<20x3xf16>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<20x3xf16>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.truncf %cst_2 : f64 to f16
      %23 = arith.mulf %in, %22 : f16
      linalg.yield %23 : f16
    } -> tensor<20x3xf16>
    %8 = tensor.empty() : tensor<20x16xf16>
    %transposed = linalg.transpose ins(%arg2 : tensor<16x20xf16>) outs(%8 : tensor<20x16xf16>) permutation = [1, 0] 
    %9 = tensor.empty() : tensor<20x3xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<20x3xf32>) -> tensor<20x3xf32>
    %11 = linalg.matmul ins(%transposed, %5 : tensor<20x16xf16>, tensor<16x3xf16>) outs(%10 : tensor<20x3xf32>) -> tensor<20x3xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<20x3xf32>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f32, %out: f16):
      %22 = arith.truncf %in : f32 to f16
      linalg.yield %22 : f16
    } -> tensor<20x3xf16>
    %13 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%12 : tensor<20x3xf16>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.divf %in, %cst_3 : f16
      linalg.yield %22 : f16
    } -> tensor<20x3xf16>
    %14 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%7, %13 : tensor<20x3xf16>, tensor<20x3xf16>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f16, %in_5: f16, %out: f16):
      %22 = arith.addf %in, %in_5 : f16
      linalg.yield %22 : f16
    } -> tensor<20x3xf16>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%14 : tensor<20x3xf16>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.truncf %cst_1 : f64 to f16
      %23 = arith.mulf %in, %22 : f16
      linalg.yield %23 : f16
    } -> tensor<20x3xf16>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %15 : tensor<20x3xf16>, tensor<20x3xf16>) outs(%6 : tensor<20x3xf16>) {
    ^bb0(%in: f16, %in_5: f16, %out: f16):
      %22 = arith.subf %in, %in_5 : f16
      linalg.yield %22 : f16
    } -> tensor<20x3xf16>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<16x3xf16>) outs(%3 : tensor<16x3xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = math.fpowi %in, %c2_i64 : f16, i64
      linalg.yield %22 : f16
    } -> tensor<16x3xf16>
    %18 = tensor.empty() : tensor<f16>
    %19 = linalg.fill ins(%cst_0 : f16) outs(%18 : tensor<f16>) -> tensor<f16>
    %20 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "reduction"]} ins(%17 : tensor<16x3xf16>) outs(%19 : tensor<f16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.addf %in, %out : f16
      linalg.yield %22 : f16
    } -> tensor<f16>
    %21 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = []} ins(%20 : tensor<f16>) outs(%18 : tensor<f16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.divf %in, %cst_4 : f16
      linalg.yield %22 : f16
    } -> tensor<f16>
    return %16, %14, %21 : tensor<20x3xf16>, tensor<20x3xf16>, tensor<f16>
  }
}
