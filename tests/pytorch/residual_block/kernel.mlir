#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
module {
  func.func @main(%arg0: tensor<1x4x7x7xf16>) -> tensor<1x4x7x7xf16> {
    %cst = arith.constant 0.000000e+00 : f16
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_4_torch.float16_4> : tensor<4xf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_4_3_3_torch.float16_1> : tensor<4x4x3x3xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_torch.float16_3> : tensor<4xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_torch.float16_2> : tensor<4xf16>
    %cst_6 = arith.constant 1.000000e-05 : f64
    %cst_7 = arith.constant dense_resource<torch_tensor_4_torch.float16_1> : tensor<4xf16>
    %cst_8 = arith.constant dense_resource<torch_tensor_4_torch.float16> : tensor<4xf16>
    %cst_9 = arith.constant dense_resource<torch_tensor_4_4_3_3_torch.float16> : tensor<4x4x3x3xf16>
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f16
    } : tensor<1x4x7x7xf16> to tensor<1x4x9x9xf16>
    %0 = tensor.empty() : tensor<1x4x7x7xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x4x7x7xf32>) -> tensor<1x4x7x7xf32>
    %2 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_9 : tensor<1x4x9x9xf16>, tensor<4x4x3x3xf16>) outs(%1 : tensor<1x4x7x7xf32>) -> tensor<1x4x7x7xf32>
    %3 = tensor.empty() : tensor<1x4x7x7xf16>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2 : tensor<1x4x7x7xf32>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f32, %out: f16):
      %22 = arith.truncf %in : f32 to f16
      linalg.yield %22 : f16
    } -> tensor<1x4x7x7xf16>
    %5 = tensor.empty() : tensor<4xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%cst_8 : tensor<4xf16>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f16, %out: f32):
      %22 = arith.extf %in : f16 to f32
      linalg.yield %22 : f32
    } -> tensor<4xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%cst_7 : tensor<4xf16>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f16, %out: f32):
      %22 = arith.extf %in : f16 to f32
      linalg.yield %22 : f32
    } -> tensor<4xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%7 : tensor<4xf32>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %22 = arith.truncf %cst_6 : f64 to f32
      %23 = arith.addf %in, %22 : f32
      linalg.yield %23 : f32
    } -> tensor<4xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%8 : tensor<4xf32>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %22 = math.sqrt %in : f32
      linalg.yield %22 : f32
    } -> tensor<4xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%9 : tensor<4xf32>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %22 = arith.cmpf one, %in, %cst_0 : f32
      cf.assert %22, "unimplemented: tensor with zero element"
      %23 = arith.divf %cst_1, %in : f32
      linalg.yield %23 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %6 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_10 = tensor.expand_shape %10 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4, %expanded : tensor<1x4x7x7xf16>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x7x7xf32>) {
    ^bb0(%in: f16, %in_14: f32, %out: f32):
      %22 = arith.extf %in : f16 to f32
      %23 = arith.subf %22, %in_14 : f32
      linalg.yield %23 : f32
    } -> tensor<1x4x7x7xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11, %expanded_10 : tensor<1x4x7x7xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<1x4x7x7xf32>) {
    ^bb0(%in: f32, %in_14: f32, %out: f32):
      %22 = arith.mulf %in, %in_14 : f32
      linalg.yield %22 : f32
    } -> tensor<1x4x7x7xf32>
    %expanded_11 = tensor.expand_shape %cst_5 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf16> into tensor<4x1x1xf16>
    %13 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%12, %expanded_11 : tensor<1x4x7x7xf32>, tensor<4x1x1xf16>) outs(%0 : tensor<1x4x7x7xf32>) {
    ^bb0(%in: f32, %in_14: f16, %out: f32):
      %22 = arith.extf %in_14 : f16 to f32
      %23 = arith.mulf %in, %22 : f32
      linalg.yield %23 : f32
    } -> tensor<1x4x7x7xf32>
    %expanded_12 = tensor.expand_shape %cst_4 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf16> into tensor<4x1x1xf16>
    %14 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13, %expanded_12 : tensor<1x4x7x7xf32>, tensor<4x1x1xf16>) outs(%0 : tensor<1x4x7x7xf32>) {
    ^bb0(%in: f32, %in_14: f16, %out: f32):
      %22 = arith.extf %in_14 : f16 to f32
      %23 = arith.addf %in, %22 : f32
      linalg.yield %23 : f32
    } -> tensor<1x4x7x7xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14 : tensor<1x4x7x7xf32>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f32, %out: f16):
      %22 = arith.truncf %in : f32 to f16
      linalg.yield %22 : f16
    } -> tensor<1x4x7x7xf16>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<1x4x7x7xf16>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.cmpf ugt, %in, %cst : f16
      %23 = arith.select %22, %in, %cst : f16
      linalg.yield %23 : f16
    } -> tensor<1x4x7x7xf16>
    %padded_13 = tensor.pad %16 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f16
    } : tensor<1x4x7x7xf16> to tensor<1x4x9x9xf16>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]} ins(%cst_2 : tensor<4xf16>) outs(%5 : tensor<4xf32>) {
    ^bb0(%in: f16, %out: f32):
      %22 = arith.extf %in : f16 to f32
      linalg.yield %22 : f32
    } -> tensor<4xf32>
    %broadcasted = linalg.broadcast ins(%17 : tensor<4xf32>) outs(%0 : tensor<1x4x7x7xf32>) dimensions = [0, 2, 3] 
    %18 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_13, %cst_3 : tensor<1x4x9x9xf16>, tensor<4x4x3x3xf16>) outs(%broadcasted : tensor<1x4x7x7xf32>) -> tensor<1x4x7x7xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18 : tensor<1x4x7x7xf32>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f32, %out: f16):
      %22 = arith.truncf %in : f32 to f16
      linalg.yield %22 : f16
    } -> tensor<1x4x7x7xf16>
    %20 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %19 : tensor<1x4x7x7xf16>, tensor<1x4x7x7xf16>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f16, %in_14: f16, %out: f16):
      %22 = arith.addf %in, %in_14 : f16
      linalg.yield %22 : f16
    } -> tensor<1x4x7x7xf16>
    %21 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20 : tensor<1x4x7x7xf16>) outs(%3 : tensor<1x4x7x7xf16>) {
    ^bb0(%in: f16, %out: f16):
      %22 = arith.cmpf ugt, %in, %cst : f16
      %23 = arith.select %22, %in, %cst : f16
      linalg.yield %23 : f16
    } -> tensor<1x4x7x7xf16>
    return %21 : tensor<1x4x7x7xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float16_4: "0x02000000E1A8979F7FAE372B",
      torch_tensor_4_4_3_3_torch.float16_1: "0x02000000CBB00FAD432F6D944DAD16B0FEB080B054A8DA2DC42D25B1A72E2CB083A853AC1CA830A8C9B09BB0ADA66A18D8AC052CCDB0C2A1B1305AACD130BA2BD0B0C02EECA4C3AC44304FB0942477A89E2FF529202D892B21A97DA865B0C82D3C304C2F86AF9D1F85AFDFAD37AE4A2B5BAE729B2E1FE02E08B053AF32AE772FABAB8030B72B6725159538A85A25DFA8CC9472252CB097AD4E3054B021A24731B52BD51C9FB0492D99AF0EAA28AB52A6781766305425C730862EBEAEC92C8AAF85AC462A0B2B0030DEAA5F0C7E2D28B1B62F69B0B41841A79EADA42569303CAA55AEE4AB49B1D12C1FAD1EAF25AE222EA62D1830BD2B20ABF6A94D2A6230CD290CAD04AD0BB19C28FCADC1B0AD30EDAEDBA41D2A701D2DAF50B04030F3266D3027AB492A",
      torch_tensor_4_torch.float16_3: "0x020000000000000000000000",
      torch_tensor_4_torch.float16_2: "0x02000000003C003C003C003C",
      torch_tensor_4_torch.float16_1: "0x02000000FC3C4B38263CA63C",
      torch_tensor_4_torch.float16: "0x020000008332443775369724",
      torch_tensor_4_4_3_3_torch.float16: "0x020000001C95B92D64B0DAAF1CACB829C39A3B3093A3A52972AA32A818B110AF66AC521E382C662E3BAFA5ACC02B6E3064A8FB2FE1A68424D430F3B0B7AE67A928AC9C30EAAEE9AC74AFFFB03AAE9630C22C2B2D7D2078AD3827FBB0B5AF80ADBB2E412EBBAC289ED22E4D313C2CC425272F48AEF32723B065AF83ADD42C4A2C52AE722ADB2D63A5841EF1289E2E1F311CB0D1AB312C6B30A430B5303F28A3B0DA23ACAEF8B0BD300E3052B1FC2730A705A7E2AC1A2C51AED22B652DA32FFA2B47B1EBAE532D772829B024AE0431302FA7AC5FA915B1239A04B01DB0B4A068265EAC542E7EAED7304F2F7FB04FA9B31F3A260F29302C1D2134AD0C2D1EB152AE57A932AD77AB5FB08AA88F28F3AE61A0A32F63A4BE1C5DA35128C82E0D31C62E10312CA2"
    }
  }
#-}
