#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<2x16xf16>, %arg1: tensor<2x19x16xf16>, %arg2: tensor<16xf16>) -> tensor<2x19xf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 4.000000e+00 : f16
    %extracted_slice = tensor.extract_slice %arg0[0, 0] [2, 8] [1, 1] : tensor<2x16xf16> to tensor<2x8xf16>
    %extracted_slice_1 = tensor.extract_slice %arg0[0, 8] [2, 8] [1, 1] : tensor<2x16xf16> to tensor<2x8xf16>
    %0 = tensor.empty() : tensor<16xf16>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg2 : tensor<16xf16>) outs(%0 : tensor<16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %18 = math.cos %in : f16
      linalg.yield %18 : f16
    } -> tensor<16xf16>
    %2 = tensor.empty() : tensor<2x16xf16>
    %3 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0, %1 : tensor<2x16xf16>, tensor<16xf16>) outs(%2 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_3: f16, %out: f16):
      %18 = arith.mulf %in, %in_3 : f16
      linalg.yield %18 : f16
    } -> tensor<2x16xf16>
    %4 = tensor.empty() : tensor<2x8xf16>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_1 : tensor<2x8xf16>) outs(%4 : tensor<2x8xf16>) {
    ^bb0(%in: f16, %out: f16):
      %18 = arith.negf %in : f16
      linalg.yield %18 : f16
    } -> tensor<2x8xf16>
    %concat = tensor.concat dim(1) %5, %extracted_slice : (tensor<2x8xf16>, tensor<2x8xf16>) -> tensor<2x16xf16>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg2 : tensor<16xf16>) outs(%0 : tensor<16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %18 = math.sin %in : f16
      linalg.yield %18 : f16
    } -> tensor<16xf16>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%concat, %6 : tensor<2x16xf16>, tensor<16xf16>) outs(%2 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_3: f16, %out: f16):
      %18 = arith.mulf %in, %in_3 : f16
      linalg.yield %18 : f16
    } -> tensor<2x16xf16>
    %8 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%3, %7 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%2 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_3: f16, %out: f16):
      %18 = arith.addf %in, %in_3 : f16
      linalg.yield %18 : f16
    } -> tensor<2x16xf16>
    %expanded = tensor.expand_shape %8 [[0], [1, 2]] output_shape [2, 1, 16] : tensor<2x16xf16> into tensor<2x1x16xf16>
    %9 = tensor.empty() : tensor<2x16x19xf16>
    %transposed = linalg.transpose ins(%arg1 : tensor<2x19x16xf16>) outs(%9 : tensor<2x16x19xf16>) permutation = [0, 2, 1] 
    %10 = tensor.empty() : tensor<2x1x19xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%10 : tensor<2x1x19xf32>) -> tensor<2x1x19xf32>
    %12 = linalg.batch_matmul ins(%expanded, %transposed : tensor<2x1x16xf16>, tensor<2x16x19xf16>) outs(%11 : tensor<2x1x19xf32>) -> tensor<2x1x19xf32>
    %13 = tensor.empty() : tensor<2x1x19xf16>
    %14 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12 : tensor<2x1x19xf32>) outs(%13 : tensor<2x1x19xf16>) {
    ^bb0(%in: f32, %out: f16):
      %18 = arith.truncf %in : f32 to f16
      linalg.yield %18 : f16
    } -> tensor<2x1x19xf16>
    %15 = tensor.empty() : tensor<2x19x1xf16>
    %transposed_2 = linalg.transpose ins(%14 : tensor<2x1x19xf16>) outs(%15 : tensor<2x19x1xf16>) permutation = [0, 2, 1] 
    %collapsed = tensor.collapse_shape %transposed_2 [[0], [1, 2]] : tensor<2x19x1xf16> into tensor<2x19xf16>
    %16 = tensor.empty() : tensor<2x19xf16>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<2x19xf16>) outs(%16 : tensor<2x19xf16>) {
    ^bb0(%in: f16, %out: f16):
      %18 = arith.divf %in, %cst_0 : f16
      linalg.yield %18 : f16
    } -> tensor<2x19xf16>
    return %17 : tensor<2x19xf16>
  }
}
