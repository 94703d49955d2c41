#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
#map5 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<2x1x12x12xf16>) -> tensor<2x10xf16> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f16
    %cst_0 = arith.constant 0xFC00 : f16
    %cst_1 = arith.constant 0.000000e+00 : f32
    %cst_2 = arith.constant 0xFF800000 : f32
    %cst_3 = arith.constant dense_resource<torch_tensor_10_torch.float16> : tensor<10xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_10_64_torch.float16> : tensor<10x64xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_1_5_5_torch.float16> : tensor<4x1x5x5xf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float16> : tensor<4xf16>
    %0 = tensor.empty() : tensor<2x4x8x8xf32>
    %1 = tensor.empty() : tensor<4xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_6 : tensor<4xf16>) outs(%1 : tensor<4xf32>) {
    ^bb0(%in: f16, %out: f32):
      %38 = arith.extf %in : f16 to f32
      linalg.yield %38 : f32
    } -> tensor<4xf32>
    %broadcasted = linalg.broadcast ins(%2 : tensor<4xf32>) outs(%0 : tensor<2x4x8x8xf32>) dimensions = [0, 2, 3] 
    %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg0, %cst_5 : tensor<2x1x12x12xf16>, tensor<4x1x5x5xf16>) outs(%broadcasted : tensor<2x4x8x8xf32>) -> tensor<2x4x8x8xf32>
    %4 = tensor.empty() : tensor<2x4x8x8xf16>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3 : tensor<2x4x8x8xf32>) outs(%4 : tensor<2x4x8x8xf16>) {
    ^bb0(%in: f32, %out: f16):
      %38 = arith.truncf %in : f32 to f16
      linalg.yield %38 : f16
    } -> tensor<2x4x8x8xf16>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%5 : tensor<2x4x8x8xf16>) outs(%4 : tensor<2x4x8x8xf16>) {
    ^bb0(%in: f16, %out: f16):
      %38 = arith.cmpf ugt, %in, %cst : f16
      %39 = arith.select %38, %in, %cst : f16
      linalg.yield %39 : f16
    } -> tensor<2x4x8x8xf16>
    %7 = tensor.empty() : tensor<2x4x4x4xf16>
    %8 = linalg.fill ins(%cst_0 : f16) outs(%7 : tensor<2x4x4x4xf16>) -> tensor<2x4x4x4xf16>
    %9 = tensor.empty() : tensor<2x2xf16>
    %10 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%6, %9 : tensor<2x4x8x8xf16>, tensor<2x2xf16>) outs(%8 : tensor<2x4x4x4xf16>) -> tensor<2x4x4x4xf16>
    %collapsed = tensor.collapse_shape %10 [[0], [1, 2, 3]] : tensor<2x4x4x4xf16> into tensor<2x64xf16>
    %11 = tensor.empty() : tensor<64x10xf16>
    %transposed = linalg.transpose ins(%cst_4 : tensor<10x64xf16>) outs(%11 : tensor<64x10xf16>) permutation = [1, 0] 
    %12 = tensor.empty() : tensor<10xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_3 : tensor<10xf16>) outs(%12 : tensor<10xf32>) {
    ^bb0(%in: f16, %out: f32):
      %38 = arith.extf %in : f16 to f32
      linalg.yield %38 : f32
    } -> tensor<10xf32>
    %14 = tensor.empty() : tensor<2x64xf32>
    %15 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<2x64xf16>) outs(%14 : tensor<2x64xf32>) {
    ^bb0(%in: f16, %out: f32):
      %38 = arith.extf %in : f16 to f32
      linalg.yield %38 : f32
    } -> tensor<2x64xf32>
    %16 = tensor.empty() : tensor<64x10xf32>
    %17 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<64x10xf16>) outs(%16 : tensor<64x10xf32>) {
    ^bb0(%in: f16, %out: f32):
      %38 = arith.extf %in : f16 to f32
      linalg.yield %38 : f32
    } -> tensor<64x10xf32>
    %18 = tensor.empty() : tensor<2x10xf32>
    %19 = linalg.fill ins(%cst_1 : f32) outs(%18 : tensor<2x10xf32>) -> tensor<2x10xf32>
    %20 = linalg.matmul ins(%15, %17 : tensor<2x64xf32>, tensor<64x10xf32>) outs(%19 : tensor<2x10xf32>) -> tensor<2x10xf32>
    %21 = linalg.generic {indexing_maps = [#map2, #map3, #map2], iterator_types = ["parallel", "parallel"]} ins(%20, %13 : tensor<2x10xf32>, tensor<10xf32>) outs(%18 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %38 = arith.addf %in, %in_7 : f32
      linalg.yield %38 : f32
    } -> tensor<2x10xf32>
    %22 = tensor.empty() : tensor<2x10xf16>
    %23 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%21 : tensor<2x10xf32>) outs(%22 : tensor<2x10xf16>) {
    ^bb0(%in: f32, %out: f16):
      %38 = arith.truncf %in : f32 to f16
      linalg.yield %38 : f16
    } -> tensor<2x10xf16>
    %24 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%23 : tensor<2x10xf16>) outs(%18 : tensor<2x10xf32>) {
    ^bb0(%in: f16, %out: f32):
      %38 = arith.extf %in : f16 to f32
      linalg.yield %38 : f32
    } -> tensor<2x10xf32>
    %25 = tensor.empty() : tensor<2xi64>
    %26 = linalg.fill ins(%c0_i64 : i64) outs(%25 : tensor<2xi64>) -> tensor<2xi64>
    %27 = tensor.empty() : tensor<2xf32>
    %28 = linalg.fill ins(%cst_2 : f32) outs(%27 : tensor<2xf32>) -> tensor<2xf32>
    %29:2 = linalg.generic {indexing_maps = [#map2, #map4, #map4], iterator_types = ["parallel", "reduction"]} ins(%24 : tensor<2x10xf32>) outs(%28, %26 : tensor<2xf32>, tensor<2xi64>) {
    ^bb0(%in: f32, %out: f32, %out_7: i64):
      %38 = linalg.index 1 : index
      %39 = arith.index_cast %38 : index to i64
      %40 = arith.maximumf %in, %out : f32
      %41 = arith.cmpf ogt, %in, %out : f32
      %42 = arith.select %41, %39, %out_7 : i64
      linalg.yield %40, %42 : f32, i64
    } -> (tensor<2xf32>, tensor<2xi64>)
    %expanded = tensor.expand_shape %29#0 [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
    %30 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel"]} ins(%24, %expanded : tensor<2x10xf32>, tensor<2x1xf32>) outs(%18 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %38 = arith.subf %in, %in_7 : f32
      linalg.yield %38 : f32
    } -> tensor<2x10xf32>
    %31 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<2x10xf32>) outs(%18 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %38 = math.exp %in : f32
      linalg.yield %38 : f32
    } -> tensor<2x10xf32>
    %32 = tensor.empty() : tensor<2x1xf32>
    %33 = linalg.fill ins(%cst_1 : f32) outs(%32 : tensor<2x1xf32>) -> tensor<2x1xf32>
    %34 = linalg.generic {indexing_maps = [#map2, #map5], iterator_types = ["parallel", "reduction"]} ins(%31 : tensor<2x10xf32>) outs(%33 : tensor<2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %38 = arith.addf %in, %out : f32
      linalg.yield %38 : f32
    } -> tensor<2x1xf32>
    %35 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%34 : tensor<2x1xf32>) outs(%32 : tensor<2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %38 = math.log %in : f32
      linalg.yield %38 : f32
    } -> tensor<2x1xf32>
    %36 = linalg.generic {indexing_maps = [#map2, #map5, #map2], iterator_types = ["parallel", "parallel"]} ins(%30, %35 : tensor<2x10xf32>, tensor<2x1xf32>) outs(%18 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %38 = arith.subf %in, %in_7 : f32
      linalg.yield %38 : f32
    } -> tensor<2x10xf32>
    %37 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%36 : tensor<2x10xf32>) outs(%22 : tensor<2x10xf16>) {
    ^bb0(%in: f32, %out: f16):
      %38 = arith.truncf %in : f32 to f16
      linalg.yield %38 : f16
    } -> tensor<2x10xf16>
    return %37 : tensor<2x10xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_10_torch.float16: "0x02000000BEA571AA772ECAAF1AAD82AED9A53C2E032FF7AE",
      torch_tensor_10_64_torch.float16: "0x020000002EAC172757A7C1AB6524942E69ADF21DE6A9DA2F97AFABAFE22F10AD232686A1BEA626A7152D1E1ECAAFB9AC74A9072C2DAD8B2F21A7BFA5452E052CC92EA12CDBA84FADC3A09F2E5FA96BAF8F2ACA2F8EA8A0AE42AF0228D9A00AAC7826132A5D2E362ECAA40EAF3BAF782F132BF92AECAE682F942F392FC0AE0AAA81AD932FE0AA4EAB312C67ABE1AB99A127A23BAEAB2E0FABAD29F52E092C8824CF2E4D2467AB912F9327CEAF8EA873AD042F49A54BAF06A0062D28280F29F221F729CCA75DAA7AAF07AEEF2ABDAC97241B29882030ADA72FA7AC942E5DAEB3A75A2C8AAAB82E81ADB8AE37AB2C255E2FA3ABB92903A8F1A6E22D33AECC22862F66A4362EEDA8712EBDAF9DA49FA52F29472A242EC4A4139D7A2D54A8032F54ADEDA2E09E242B782D12A5A1AEEE2BC9286D2AEFAC262D942F8E2179AF9E2DEEAD5B27A6247DAB922928AF4A2712ADECA21E24D12EA2AB202D11A499ABF7AE57AFD02FFBA7651E5628702DD42E7D2EEDAD20A5BCAC92AC9727822F69AED72C26AC3CA65A2E3DA7D42198ADCF2E23A4DAADAF28B0AD59AECC1F582E87A8882BE02E4E2D32AC04A309A96FAE6203052EBD2EF9214527EDAA0A2EA8AA8FADEE24CC2C36AF3B2FC1299BADE5A6F12E23AEADA83F2902AF632C2A2CF62C1AADF82FBEACFD2FADAF21AFEA2CB022621F6EACB6AAAEA8CBAFA71EA925F0862B29972F4128DBA996AA1EAD8CAD27A5A9A51E2BD7AA612E9DADD20D312FF52FA2ACB3258F2380AB87A9552890AD4825EC2A4EAAA52E36A0422BEC2FE4A8592C94A8ADA46CA55D920BAA8027D31C122D7AA66B22F4A9B3AE7A2A182468AA69A92F28C9A53A2D401F0B2AF92ADAA7EC2AE72DE41D4326A71C8A2DC1AA41ACF92AF6AE1B185CAB482D73AFDA2CEA2F7A2644A0E02FD6AA21A102AB6BA4F42646240BA600B08E1E959BD024212EC72FBFACFB9F69AA60AFD2AD822FAA2C4C2C722C5BAEB922722F77AC1E2F3528A12DDBAA602B18AF10A05629CC28B22EDC2F472F5F2DA02D21A435AEF1A92FA353AC172C9E292A25BB27072FD42904AFCFAD0D2B5C24CE2BFDAF62AFE82C1E2D3DAF132A3FAE0F2E0529E92FE3AFB4AF692D1A2FE72C522DBDAECA2D8EAF26273EAD5BAAAB254AAA10A595AF8BAF332AC6AADEAC50AA8AAE65AEC92C112C43245FAC5329C01DB8ADE326492FDEAFF5AF1A24062EDEAC0B27A02DEF28ED26FB2F362D80AC8821162C0E2FF6AF552CA5A8D5AF1A275BAC892432AD05AE6EA160A9AE2C85213F2EFF2525A96B2DFF1E022625A95A0F27A671A13DAE4C92A4AEE2A6A32C90AD64ADD0A763A86B2550250F2C83AD84A0792CEB2EABA0A1AC99288E2CFFACA4AC122B7CA08EAF9DAC7D2A6DA9862D532EA82410A114A9799ED3251CAEA6A7A8AEE92C18AD4F2F20A895ACB02BC5248A2DAE2AB5AF0F2D07A612AB152DD62D08AFC9A1922E322ABD2E7CA96AACE12EAB2AAE2FAFAA23AD80A388AF462AE72DAF2753A2EF2B14ADD32FF4AFAAAF90A7892E6822252ADDADD62927A36A2AA62DF42A72A1E29F04ADCAA9332D6AAAF82C58AA74A7731957AF1D9573A2C0A166A64F2EE72D6CAD6F2B46AED0AEE428861777ABB7AF32AA582968AFC6AF0F24C3AD02AF2AAA27A545AF58AD32208BAF7FA42AAD8CAD4A2A28AE10AE902CFC25492F47A8BAABECA12E111A2EF8AF8FA0142B68AC11ACBB2BAAAF952732AEF42BD7AEEB2C93AFB9AE8C174E2EDAAE23AB072F5EA5A12AB2AF08A910ACBF2EA42AD6AD2925E29593AA92AC4FA94E2EBCADB3ADF0A874185B28AF1BB4A7DAAC",
      torch_tensor_4_1_5_5_torch.float16: "0x020000009729E1B05C2ECFB127B238B231A94E300FB252311FAD7F2BAB20C5B14F31E42E5D32772E39B057318121122E22B15DAB49B2FCAC862906B1152CDF2E222748B0F6B0E6AB9E2D50325C2FC4A57D2C47B277B1F92D40AF282E85B057AE46B1AE2E38A5ED30EC2F152F961EEAAB91A9CE26582E7CB05F3191A55DB1EDAEAA31DA31EEB184306A2E942F6B31E6AE0B2C3D2D91AB492C5EABEA2F1AABC6AC722A8A2C41AE87246B2F18A5CA2B2DAA7D2CA3B087AF7FAEE231E3AA799034AE64324032D4B030B1DAB0E793",
      torch_tensor_4_torch.float16: "0x0200000087AA30B097ACD628"
    }
  }
#-}
