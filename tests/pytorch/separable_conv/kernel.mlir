#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> ()>
module {
  func.func @main(%arg0: tensor<1x6x9x9xf16>) -> tensor<1x12x5x5xf16> {
    %cst = arith.constant 0.000000e+00 : f16
    %cst_0 = arith.constant dense<6.000000e+00> : tensor<f16>
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f16>
    %cst_2 = arith.constant dense_resource<torch_tensor_12_torch.float16> : tensor<12xf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_12_6_1_1_torch.float16> : tensor<12x6x1x1xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_6_1_3_3_torch.float16> : tensor<6x1x3x3xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_6_torch.float16> : tensor<6xf16>
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f16
    } : tensor<1x6x9x9xf16> to tensor<1x6x11x11xf16>
    %0 = tensor.empty() : tensor<1x6x5x5xf32>
    %1 = tensor.empty() : tensor<6xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<6xf16>) outs(%1 : tensor<6xf32>) {
    ^bb0(%in: f16, %out: f32):
      %15 = arith.extf %in : f16 to f32
      linalg.yield %15 : f32
    } -> tensor<6xf32>
    %broadcasted = linalg.broadcast ins(%2 : tensor<6xf32>) outs(%0 : tensor<1x6x5x5xf32>) dimensions = [0, 2, 3] 
    %collapsed = tensor.collapse_shape %cst_4 [[0, 1], [2], [3]] : tensor<6x1x3x3xf16> into tensor<6x3x3xf16>
    %3 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %collapsed : tensor<1x6x11x11xf16>, tensor<6x3x3xf16>) outs(%broadcasted : tensor<1x6x5x5xf32>) -> tensor<1x6x5x5xf32>
    %4 = tensor.empty() : tensor<1x6x5x5xf16>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3 : tensor<1x6x5x5xf32>) outs(%4 : tensor<1x6x5x5xf16>) {
    ^bb0(%in: f32, %out: f16):
      %15 = arith.truncf %in : f32 to f16
      linalg.yield %15 : f16
    } -> tensor<1x6x5x5xf16>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%5 : tensor<1x6x5x5xf16>) outs(%4 : tensor<1x6x5x5xf16>) {
    ^bb0(%in: f16, %out: f16):
      %15 = arith.cmpf ugt, %in, %cst : f16
      %16 = arith.select %15, %in, %cst : f16
      linalg.yield %16 : f16
    } -> tensor<1x6x5x5xf16>
    %7 = tensor.empty() : tensor<1x12x5x5xf32>
    %8 = tensor.empty() : tensor<12xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_2 : tensor<12xf16>) outs(%8 : tensor<12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %15 = arith.extf %in : f16 to f32
      linalg.yield %15 : f32
    } -> tensor<12xf32>
    %broadcasted_6 = linalg.broadcast ins(%9 : tensor<12xf32>) outs(%7 : tensor<1x12x5x5xf32>) dimensions = [0, 2, 3] 
    %10 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%6, %cst_3 : tensor<1x6x5x5xf16>, tensor<12x6x1x1xf16>) outs(%broadcasted_6 : tensor<1x12x5x5xf32>) -> tensor<1x12x5x5xf32>
    %11 = tensor.empty() : tensor<1x12x5x5xf16>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10 : tensor<1x12x5x5xf32>) outs(%11 : tensor<1x12x5x5xf16>) {
    ^bb0(%in: f32, %out: f16):
      %15 = arith.truncf %in : f32 to f16
      linalg.yield %15 : f16
    } -> tensor<1x12x5x5xf16>
    %13 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%12, %cst_1 : tensor<1x12x5x5xf16>, tensor<f16>) outs(%11 : tensor<1x12x5x5xf16>) {
    ^bb0(%in: f16, %in_7: f16, %out: f16):
      %15 = arith.cmpf ogt, %in, %in_7 : f16
      %16 = arith.select %15, %in, %in_7 : f16
      linalg.yield %16 : f16
    } -> tensor<1x12x5x5xf16>
    %14 = linalg.generic {indexing_maps = [#map2, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0, %13 : tensor<f16>, tensor<1x12x5x5xf16>) outs(%11 : tensor<1x12x5x5xf16>) {
    ^bb0(%in: f16, %in_7: f16, %out: f16):
      %15 = arith.cmpf olt, %in, %in_7 : f16
      %16 = arith.select %15, %in, %in_7 : f16
      linalg.yield %16 : f16
    } -> tensor<1x12x5x5xf16>
    return %14 : tensor<1x12x5x5xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_12_torch.float16: "0x020000007B32F8B5ADACDBB493B1B530A3B4DB308B35DB265AB4AEB0",
      torch_tensor_12_6_1_1_torch.float16: "0x02000000B4AC1631A42C8F3171B05F3290B4E72D6BB472B63FB52835113321363C35D5B575B439AC3EB48934F0B460B24FB66BB35F355935AD340B35CF35B1AEC031D23552308836C732103493B04532012A3DAE5DB355B307B56334A534F3A98FB30C352D34C5272BB201365831F5B44036F634C3B058336CB318AC8C3551249FB45EB018AF0AAD00290A36982508B45B254432",
      torch_tensor_6_1_3_3_torch.float16: "0x02000000BF2E0B9FCCAC93B26033F1B35F302CAF25B1AA2B8AB1EA2C312CEBB31B2B8B3039305FA95FB494AA692FC9AF0D301B3392B1BB1A6930B0262127542931B4B5266333CE344532B829FB3030B16BB496B45235C53260B32C3007345535AA342234E4AC7DAF6134FA316BB2CB34",
      torch_tensor_6_torch.float16: "0x020000002731D131B0B21F2E7BAF2B34"
    }
  }
#-}
