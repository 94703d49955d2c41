#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<1x12x5x5xf16>) -> tensor<1x12x5x5xf16> {
    %cst = arith.constant 0.000000e+00 : f16
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e+00 : f16
    %cst_2 = arith.constant dense_resource<torch_tensor_12_torch.float16> : tensor<12xf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_12_3_torch.float16> : tensor<12x3xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_3_torch.float16> : tensor<3xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_3_12_torch.float16> : tensor<3x12xf16>
    %cst_6 = arith.constant 2.500000e+01 : f16
    %0 = tensor.empty() : tensor<1x12xf16>
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<1x12xf16>) -> tensor<1x12xf16>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%arg0 : tensor<1x12x5x5xf16>) outs(%1 : tensor<1x12xf16>) {
    ^bb0(%in: f16, %out: f16):
      %31 = arith.addf %in, %out : f16
      linalg.yield %31 : f16
    } -> tensor<1x12xf16>
    %3 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<1x12xf16>) outs(%0 : tensor<1x12xf16>) {
    ^bb0(%in: f16, %out: f16):
      %31 = arith.divf %in, %cst_6 : f16
      linalg.yield %31 : f16
    } -> tensor<1x12xf16>
    %4 = tensor.empty() : tensor<12x3xf16>
    %transposed = linalg.transpose ins(%cst_5 : tensor<3x12xf16>) outs(%4 : tensor<12x3xf16>) permutation = [1, 0] 
    %5 = tensor.empty() : tensor<3xf32>
    %6 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%cst_4 : tensor<3xf16>) outs(%5 : tensor<3xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<3xf32>
    %7 = tensor.empty() : tensor<1x12xf32>
    %8 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<1x12xf16>) outs(%7 : tensor<1x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<1x12xf32>
    %9 = tensor.empty() : tensor<12x3xf32>
    %10 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<12x3xf16>) outs(%9 : tensor<12x3xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<12x3xf32>
    %11 = tensor.empty() : tensor<1x3xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%11 : tensor<1x3xf32>) -> tensor<1x3xf32>
    %13 = linalg.matmul ins(%8, %10 : tensor<1x12xf32>, tensor<12x3xf32>) outs(%12 : tensor<1x3xf32>) -> tensor<1x3xf32>
    %14 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel"]} ins(%13, %6 : tensor<1x3xf32>, tensor<3xf32>) outs(%11 : tensor<1x3xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %31 = arith.addf %in, %in_8 : f32
      linalg.yield %31 : f32
    } -> tensor<1x3xf32>
    %15 = tensor.empty() : tensor<1x3xf16>
    %16 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%14 : tensor<1x3xf32>) outs(%15 : tensor<1x3xf16>) {
    ^bb0(%in: f32, %out: f16):
      %31 = arith.truncf %in : f32 to f16
      linalg.yield %31 : f16
    } -> tensor<1x3xf16>
    %17 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<1x3xf16>) outs(%15 : tensor<1x3xf16>) {
    ^bb0(%in: f16, %out: f16):
      %31 = arith.cmpf ugt, %in, %cst : f16
      %32 = arith.select %31, %in, %cst : f16
      linalg.yield %32 : f16
    } -> tensor<1x3xf16>
    %18 = tensor.empty() : tensor<3x12xf16>
    %transposed_7 = linalg.transpose ins(%cst_3 : tensor<12x3xf16>) outs(%18 : tensor<3x12xf16>) permutation = [1, 0] 
    %19 = tensor.empty() : tensor<12xf32>
    %20 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%cst_2 : tensor<12xf16>) outs(%19 : tensor<12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<12xf32>
    %21 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%17 : tensor<1x3xf16>) outs(%11 : tensor<1x3xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<1x3xf32>
    %22 = tensor.empty() : tensor<3x12xf32>
    %23 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%transposed_7 : tensor<3x12xf16>) outs(%22 : tensor<3x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %31 = arith.extf %in : f16 to f32
      linalg.yield %31 : f32
    } -> tensor<3x12xf32>
    %24 = linalg.fill ins(%cst_0 : f32) outs(%7 : tensor<1x12xf32>) -> tensor<1x12xf32>
    %25 = linalg.matmul ins(%21, %23 : tensor<1x3xf32>, tensor<3x12xf32>) outs(%24 : tensor<1x12xf32>) -> tensor<1x12xf32>
    %26 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel"]} ins(%25, %20 : tensor<1x12xf32>, tensor<12xf32>) outs(%7 : tensor<1x12xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %31 = arith.addf %in, %in_8 : f32
      linalg.yield %31 : f32
    } -> tensor<1x12xf32>
    %27 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%26 : tensor<1x12xf32>) outs(%0 : tensor<1x12xf16>) {
    ^bb0(%in: f32, %out: f16):
      %31 = arith.truncf %in : f32 to f16
      linalg.yield %31 : f16
    } -> tensor<1x12xf16>
    %28 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%27 : tensor<1x12xf16>) outs(%0 : tensor<1x12xf16>) {
    ^bb0(%in: f16, %out: f16):
      %31 = arith.negf %in : f16
      %32 = math.exp %31 : f16
      %33 = arith.addf %32, %cst_1 : f16
      %34 = arith.divf %cst_1, %33 : f16
      linalg.yield %34 : f16
    } -> tensor<1x12xf16>
    %expanded = tensor.expand_shape %28 [[0], [1, 2, 3]] output_shape [1, 12, 1, 1] : tensor<1x12xf16> into tensor<1x12x1x1xf16>
    %29 = tensor.empty() : tensor<1x12x5x5xf16>
    %30 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %expanded : tensor<1x12x5x5xf16>, tensor<1x12x1x1xf16>) outs(%29 : tensor<1x12x5x5xf16>) {
    ^bb0(%in: f16, %in_8: f16, %out: f16):
      %31 = arith.mulf %in, %in_8 : f16
      linalg.yield %31 : f16
    } -> tensor<1x12x5x5xf16>
    return %30 : tensor<1x12x5x5xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_12_torch.float16: "0x0200000065B4ED347B312237262B943729B86231F0B7D03316B393AF",
      torch_tensor_12_3_torch.float16: "0x02000000AA3596B3643317B598B50D3580A8C3B6B7A51138383065AFB2AE81B54135E320C6B44828B63142260BAA58B875A4E9B1929FADB5F932B8B5F8B13FB4A7B436201CB4FFB3CA2BC433",
      torch_tensor_3_torch.float16: "0x0200000040B4A3B0232E",
      torch_tensor_3_12_torch.float16: "0x0200000081311A31032491B40934192F382F913176312DA81E324732942C1EB3743287B0E133C1B118A525AF0FB118AEF4311B2ED1A66BB31EB13F3151B020B311B12DAE1BB0E330149B5C34"
    }
  }
#-}
