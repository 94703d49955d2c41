#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<3x13xf16>, %arg1: tensor<3x4x16xf16>) -> tensor<3x1xf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f16
    %cst_1 = arith.constant 1.000000e+00 : f16
    %cst_2 = arith.constant dense<-9.86099243E-4> : tensor<1xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_1_25_torch.float16> : tensor<1x25xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_16_torch.float16> : tensor<16xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_16_13_torch.float16> : tensor<16x13xf16>
    %0 = tensor.empty() : tensor<13x16xf16>
    %transposed = linalg.transpose ins(%cst_5 : tensor<16x13xf16>) outs(%0 : tensor<13x16xf16>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<16xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_4 : tensor<16xf16>) outs(%1 : tensor<16xf32>) {
    ^bb0(%in: f16, %out: f32):
      %32 = arith.extf %in : f16 to f32
      linalg.yield %32 : f32
    } -> tensor<16xf32>
    %3 = tensor.empty() : tensor<3x13xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<3x13xf16>) outs(%3 : tensor<3x13xf32>) {
    ^bb0(%in: f16, %out: f32):
      %32 = arith.extf %in : f16 to f32
      linalg.yield %32 : f32
    } -> tensor<3x13xf32>
    %5 = tensor.empty() : tensor<13x16xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<13x16xf16>) outs(%5 : tensor<13x16xf32>) {
    ^bb0(%in: f16, %out: f32):
      %32 = arith.extf %in : f16 to f32
      linalg.yield %32 : f32
    } -> tensor<13x16xf32>
    %7 = tensor.empty() : tensor<3x16xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<3x16xf32>) -> tensor<3x16xf32>
    %9 = linalg.matmul ins(%4, %6 : tensor<3x13xf32>, tensor<13x16xf32>) outs(%8 : tensor<3x16xf32>) -> tensor<3x16xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%9, %2 : tensor<3x16xf32>, tensor<16xf32>) outs(%7 : tensor<3x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %32 = arith.addf %in, %in_8 : f32
      linalg.yield %32 : f32
    } -> tensor<3x16xf32>
    %11 = tensor.empty() : tensor<3x16xf16>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<3x16xf32>) outs(%11 : tensor<3x16xf16>) {
    ^bb0(%in: f32, %out: f16):
      %32 = arith.truncf %in : f32 to f16
      linalg.yield %32 : f16
    } -> tensor<3x16xf16>
    %13 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12 : tensor<3x16xf16>) outs(%11 : tensor<3x16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %32 = arith.cmpf ugt, %in, %cst_0 : f16
      %33 = arith.select %32, %in, %cst_0 : f16
      linalg.yield %33 : f16
    } -> tensor<3x16xf16>
    %expanded = tensor.expand_shape %13 [[0], [1, 2]] output_shape [3, 1, 16] : tensor<3x16xf16> into tensor<3x1x16xf16>
    %concat = tensor.concat dim(1) %expanded, %arg1 : (tensor<3x1x16xf16>, tensor<3x4x16xf16>) -> tensor<3x5x16xf16>
    %14 = tensor.empty() : tensor<3x16x5xf16>
    %transposed_6 = linalg.transpose ins(%concat : tensor<3x5x16xf16>) outs(%14 : tensor<3x16x5xf16>) permutation = [0, 2, 1] 
    %15 = tensor.empty() : tensor<3x5x5xf32>
    %16 = linalg.fill ins(%cst : f32) outs(%15 : tensor<3x5x5xf32>) -> tensor<3x5x5xf32>
    %17 = linalg.batch_matmul ins(%concat, %transposed_6 : tensor<3x5x16xf16>, tensor<3x16x5xf16>) outs(%16 : tensor<3x5x5xf32>) -> tensor<3x5x5xf32>
    %18 = tensor.empty() : tensor<3x5x5xf16>
    %19 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17 : tensor<3x5x5xf32>) outs(%18 : tensor<3x5x5xf16>) {
    ^bb0(%in: f32, %out: f16):
      %32 = arith.truncf %in : f32 to f16
      linalg.yield %32 : f16
    } -> tensor<3x5x5xf16>
    %collapsed = tensor.collapse_shape %19 [[0], [1, 2]] : tensor<3x5x5xf16> into tensor<3x25xf16>
    %20 = tensor.empty() : tensor<25x1xf16>
    %transposed_7 = linalg.transpose ins(%cst_3 : tensor<1x25xf16>) outs(%20 : tensor<25x1xf16>) permutation = [1, 0] 
    %21 = tensor.empty() : tensor<3x25xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<3x25xf16>) outs(%21 : tensor<3x25xf32>) {
    ^bb0(%in: f16, %out: f32):
      %32 = arith.extf %in : f16 to f32
      linalg.yield %32 : f32
    } -> tensor<3x25xf32>
    %23 = tensor.empty() : tensor<25x1xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed_7 : tensor<25x1xf16>) outs(%23 : tensor<25x1xf32>) {
    ^bb0(%in: f16, %out: f32):
      %32 = arith.extf %in : f16 to f32
      linalg.yield %32 : f32
    } -> tensor<25x1xf32>
    %25 = tensor.empty() : tensor<3x1xf32>
    %26 = linalg.fill ins(%cst : f32) outs(%25 : tensor<3x1xf32>) -> tensor<3x1xf32>
    %27 = linalg.matmul ins(%22, %24 : tensor<3x25xf32>, tensor<25x1xf32>) outs(%26 : tensor<3x1xf32>) -> tensor<3x1xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%27, %cst_2 : tensor<3x1xf32>, tensor<1xf32>) outs(%25 : tensor<3x1xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %32 = arith.addf %in, %in_8 : f32
      linalg.yield %32 : f32
    } -> tensor<3x1xf32>
    %29 = tensor.empty() : tensor<3x1xf16>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<3x1xf32>) outs(%29 : tensor<3x1xf16>) {
    ^bb0(%in: f32, %out: f16):
      %32 = arith.truncf %in : f32 to f16
      linalg.yield %32 : f16
    } -> tensor<3x1xf16>
    %31 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<3x1xf16>) outs(%29 : tensor<3x1xf16>) {
    ^bb0(%in: f16, %out: f16):
      %32 = arith.negf %in : f16
      %33 = math.exp %32 : f16
      %34 = arith.addf %33, %cst_1 : f16
      %35 = arith.divf %cst_1, %34 : f16
      linalg.yield %35 : f16
    } -> tensor<3x1xf16>
    return %31 : tensor<3x1xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_1_25_torch.float16: "0x0200000070301A32302657B15A2D46A8B7B08329CA1C121A5E327F2E0A30CF1610A9CD2CCAB00C325D26F3B164AF2C2EE829522E50B2",
      torch_tensor_16_torch.float16: "0x02000000ACB24434CDB0A530182CC13133B4A0A641B4FCB2452E31ACEE319F32911145AD",
      torch_tensor_16_13_torch.float16: "0x020000002DAAEAB0EAAF3A99DAB0632C03303034773341AB8B2FA828353009B02B348E179F31953285ABCD3298AC6A3083A905B386ACBE2E17333EB326B1A03089B0662331B27C244BB0EE2B002FCF2AFBB2A8327833F5B34533A6B32C3031A4ADA552B0FD32BD29F0A406A16F3266340EB1DFB301B2D2B040B368AEDEAE1098102DB331DBB15CB2BBAF8AB2A623BBB28CA2DCA8DFB202B0C22F17ADD5B3383389AD472823336B302CB3D733F3AC872CE72F322E113201B09932A431C9B39EAEAB3396B204B47B31412EC9271433FE225434E4B1A1B3B8AB503497B3532F8C2C84AF47B36F2FA82E6E9F042FDA3040B2ACB3E7A91CA9D1AEAC2CD0B2503425ABF5B0ACA907B3AEB3232DDFACCEB01830EF32F6276CB0D4301DAE1CB0ECAA50AC49345FAAFEB3A3AD832EAD2FF4B140B20DAD8A244EB31630AAAA2A314A2DAAA968A6752D9DB09AAC1030ECB311AB642B94B03430653026A9B4AD4C300024DDB21D315E349933E5B01F3466AFBAB25B3242B214345934F7B1E131C5AA9EAC6329B42E0AB25A34383221B131304E2AE1309D9E012EF62C263401293C33E029B82DE8A7B6A7"
    }
  }
#-}
