#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map4 = affine_map<(d0, d1) -> (0, d1)>
#map5 = affine_map<(d0, d1) -> (d0, 0)>
#map6 = affine_map<(d0, d1) -> ()>
#map7 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<1x6x24xf16>) -> tensor<1x6x24xf16> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x2x6x6xf32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_4 = arith.constant dense<true> : tensor<6x6xi1>
    %cst_5 = arith.constant dense_resource<torch_tensor_24_torch.float16> : tensor<24xf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_24_24_torch.float16> : tensor<24x24xf16>
    %cst_7 = arith.constant 0xFFF0000000000000 : f64
    %cst_8 = arith.constant 0.537284965911771 : f64
    %cst_9 = arith.constant dense_resource<torch_tensor_72_torch.float16> : tensor<72xf16>
    %cst_10 = arith.constant dense_resource<torch_tensor_72_24_torch.float16> : tensor<72x24xf16>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<1x6x24xf16> into tensor<6x24xf16>
    %0 = tensor.empty() : tensor<24x72xf16>
    %transposed = linalg.transpose ins(%cst_10 : tensor<72x24xf16>) outs(%0 : tensor<24x72xf16>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<72xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_9 : tensor<72xf16>) outs(%1 : tensor<72xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<72xf32>
    %3 = tensor.empty() : tensor<6x24xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<6x24xf16>) outs(%3 : tensor<6x24xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<6x24xf32>
    %5 = tensor.empty() : tensor<24x72xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<24x72xf16>) outs(%5 : tensor<24x72xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<24x72xf32>
    %7 = tensor.empty() : tensor<6x72xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<6x72xf32>) -> tensor<6x72xf32>
    %9 = linalg.matmul ins(%4, %6 : tensor<6x24xf32>, tensor<24x72xf32>) outs(%8 : tensor<6x72xf32>) -> tensor<6x72xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%9, %2 : tensor<6x72xf32>, tensor<72xf32>) outs(%7 : tensor<6x72xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %69 = arith.addf %in, %in_31 : f32
      linalg.yield %69 : f32
    } -> tensor<6x72xf32>
    %11 = tensor.empty() : tensor<6x72xf16>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<6x72xf32>) outs(%11 : tensor<6x72xf16>) {
    ^bb0(%in: f32, %out: f16):
      %69 = arith.truncf %in : f32 to f16
      linalg.yield %69 : f16
    } -> tensor<6x72xf16>
    %expanded = tensor.expand_shape %12 [[0, 1], [2, 3, 4]] output_shape [1, 6, 3, 2, 12] : tensor<6x72xf16> into tensor<1x6x3x2x12xf16>
    %13 = tensor.empty() : tensor<3x1x2x6x12xf16>
    %transposed_11 = linalg.transpose ins(%expanded : tensor<1x6x3x2x12xf16>) outs(%13 : tensor<3x1x2x6x12xf16>) permutation = [2, 0, 3, 1, 4] 
    %extracted_slice = tensor.extract_slice %transposed_11[0, 0, 0, 0, 0] [1, 1, 2, 6, 12] [1, 1, 1, 1, 1] : tensor<3x1x2x6x12xf16> to tensor<1x1x2x6x12xf16>
    %extracted_slice_12 = tensor.extract_slice %transposed_11[1, 0, 0, 0, 0] [1, 1, 2, 6, 12] [1, 1, 1, 1, 1] : tensor<3x1x2x6x12xf16> to tensor<1x1x2x6x12xf16>
    %extracted_slice_13 = tensor.extract_slice %transposed_11[2, 0, 0, 0, 0] [1, 1, 2, 6, 12] [1, 1, 1, 1, 1] : tensor<3x1x2x6x12xf16> to tensor<1x1x2x6x12xf16>
    %collapsed_14 = tensor.collapse_shape %extracted_slice [[0, 1], [2], [3], [4]] : tensor<1x1x2x6x12xf16> into tensor<1x2x6x12xf16>
    %collapsed_15 = tensor.collapse_shape %extracted_slice_12 [[0, 1], [2], [3], [4]] : tensor<1x1x2x6x12xf16> into tensor<1x2x6x12xf16>
    %collapsed_16 = tensor.collapse_shape %extracted_slice_13 [[0, 1], [2], [3], [4]] : tensor<1x1x2x6x12xf16> into tensor<1x2x6x12xf16>
    %14 = tensor.empty() : tensor<1x2x6x12xf32>
    %15 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_14 : tensor<1x2x6x12xf16>) outs(%14 : tensor<1x2x6x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x12xf32>
    %16 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_15 : tensor<1x2x6x12xf16>) outs(%14 : tensor<1x2x6x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x12xf32>
    %17 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_16 : tensor<1x2x6x12xf16>) outs(%14 : tensor<1x2x6x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x12xf32>
    %18 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<1x2x6x12xf32>) outs(%14 : tensor<1x2x6x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %69 = arith.truncf %cst_8 : f64 to f32
      %70 = arith.mulf %in, %69 : f32
      linalg.yield %70 : f32
    } -> tensor<1x2x6x12xf32>
    %19 = tensor.empty() : tensor<6xi64>
    %20 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%19 : tensor<6xi64>) {
    ^bb0(%out: i64):
      %69 = linalg.index 0 : index
      %70 = arith.index_cast %69 : index to i64
      linalg.yield %70 : i64
    } -> tensor<6xi64>
    %expanded_17 = tensor.expand_shape %20 [[0, 1]] output_shape [1, 6] : tensor<6xi64> into tensor<1x6xi64>
    %expanded_18 = tensor.expand_shape %20 [[0, 1]] output_shape [6, 1] : tensor<6xi64> into tensor<6x1xi64>
    %21 = tensor.empty() : tensor<6x6xi64>
    %22 = linalg.generic {indexing_maps = [#map4, #map5, #map1], iterator_types = ["parallel", "parallel"]} ins(%expanded_17, %expanded_18 : tensor<1x6xi64>, tensor<6x1xi64>) outs(%21 : tensor<6x6xi64>) {
    ^bb0(%in: i64, %in_31: i64, %out: i64):
      %69 = arith.subi %in, %in_31 : i64
      linalg.yield %69 : i64
    } -> tensor<6x6xi64>
    %23 = tensor.empty() : tensor<6x6xi1>
    %24 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<6x6xi64>) outs(%23 : tensor<6x6xi1>) {
    ^bb0(%in: i64, %out: i1):
      %69 = arith.cmpi sle, %in, %c0_i64 : i64
      linalg.yield %69 : i1
    } -> tensor<6x6xi1>
    %25 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%24, %cst_4 : tensor<6x6xi1>, tensor<6x6xi1>) outs(%23 : tensor<6x6xi1>) {
    ^bb0(%in: i1, %in_31: i1, %out: i1):
      %69 = arith.andi %in, %in_31 : i1
      linalg.yield %69 : i1
    } -> tensor<6x6xi1>
    %26 = tensor.empty() : tensor<6x6xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map6, #map6, #map1], iterator_types = ["parallel", "parallel"]} ins(%25, %cst_2, %cst_3 : tensor<6x6xi1>, tensor<f32>, tensor<f32>) outs(%26 : tensor<6x6xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %69 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %69 : f32
    } -> tensor<6x6xf32>
    %28 = tensor.empty() : tensor<1x2x12x6xf32>
    %transposed_19 = linalg.transpose ins(%16 : tensor<1x2x6x12xf32>) outs(%28 : tensor<1x2x12x6xf32>) permutation = [0, 1, 3, 2] 
    %29 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_19 : tensor<1x2x12x6xf32>) outs(%28 : tensor<1x2x12x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %69 = arith.truncf %cst_8 : f64 to f32
      %70 = arith.mulf %in, %69 : f32
      linalg.yield %70 : f32
    } -> tensor<1x2x12x6xf32>
    %collapsed_20 = tensor.collapse_shape %18 [[0, 1], [2], [3]] : tensor<1x2x6x12xf32> into tensor<2x6x12xf32>
    %collapsed_21 = tensor.collapse_shape %29 [[0, 1], [2], [3]] : tensor<1x2x12x6xf32> into tensor<2x12x6xf32>
    %30 = tensor.empty() : tensor<2x6x6xf32>
    %31 = linalg.fill ins(%cst : f32) outs(%30 : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
    %32 = linalg.batch_matmul ins(%collapsed_20, %collapsed_21 : tensor<2x6x12xf32>, tensor<2x12x6xf32>) outs(%31 : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
    %expanded_22 = tensor.expand_shape %32 [[0, 1], [2], [3]] output_shape [1, 2, 6, 6] : tensor<2x6x6xf32> into tensor<1x2x6x6xf32>
    %33 = tensor.empty() : tensor<1x2x6x6xf32>
    %34 = linalg.generic {indexing_maps = [#map3, #map7, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_22, %27 : tensor<1x2x6x6xf32>, tensor<6x6xf32>) outs(%33 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %69 = arith.addf %in, %in_31 : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x6xf32>
    %35 = tensor.empty() : tensor<1x2x6xi64>
    %36 = linalg.fill ins(%c0_i64 : i64) outs(%35 : tensor<1x2x6xi64>) -> tensor<1x2x6xi64>
    %37 = tensor.empty() : tensor<1x2x6xf32>
    %38 = linalg.fill ins(%cst_0 : f32) outs(%37 : tensor<1x2x6xf32>) -> tensor<1x2x6xf32>
    %39:2 = linalg.generic {indexing_maps = [#map3, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%34 : tensor<1x2x6x6xf32>) outs(%38, %36 : tensor<1x2x6xf32>, tensor<1x2x6xi64>) {
    ^bb0(%in: f32, %out: f32, %out_31: i64):
      %69 = linalg.index 3 : index
      %70 = arith.index_cast %69 : index to i64
      %71 = arith.maximumf %in, %out : f32
      %72 = arith.cmpf ogt, %in, %out : f32
      %73 = arith.select %72, %70, %out_31 : i64
      linalg.yield %71, %73 : f32, i64
    } -> (tensor<1x2x6xf32>, tensor<1x2x6xi64>)
    %expanded_23 = tensor.expand_shape %39#0 [[0], [1], [2, 3]] output_shape [1, 2, 6, 1] : tensor<1x2x6xf32> into tensor<1x2x6x1xf32>
    %40 = linalg.generic {indexing_maps = [#map3, #map9, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34, %expanded_23 : tensor<1x2x6x6xf32>, tensor<1x2x6x1xf32>) outs(%33 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %69 = arith.subf %in, %in_31 : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x6xf32>
    %41 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%40 : tensor<1x2x6x6xf32>) outs(%33 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %69 = math.exp %in : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x6xf32>
    %42 = tensor.empty() : tensor<1x2x6x1xf32>
    %43 = linalg.fill ins(%cst : f32) outs(%42 : tensor<1x2x6x1xf32>) -> tensor<1x2x6x1xf32>
    %44 = linalg.generic {indexing_maps = [#map3, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%41 : tensor<1x2x6x6xf32>) outs(%43 : tensor<1x2x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %69 = arith.addf %in, %out : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x1xf32>
    %45 = linalg.generic {indexing_maps = [#map3, #map9, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%41, %44 : tensor<1x2x6x6xf32>, tensor<1x2x6x1xf32>) outs(%33 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %69 = arith.divf %in, %in_31 : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x6xf32>
    %46 = tensor.empty() : tensor<1x2x6x6xi1>
    %47 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34 : tensor<1x2x6x6xf32>) outs(%46 : tensor<1x2x6x6xi1>) {
    ^bb0(%in: f32, %out: i1):
      %69 = arith.extf %in : f32 to f64
      %70 = arith.cmpf oeq, %69, %cst_7 : f64
      linalg.yield %70 : i1
    } -> tensor<1x2x6x6xi1>
    %48 = tensor.empty() : tensor<1x2x6x1xi1>
    %49 = linalg.fill ins(%true : i1) outs(%48 : tensor<1x2x6x1xi1>) -> tensor<1x2x6x1xi1>
    %50 = linalg.generic {indexing_maps = [#map3, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%47 : tensor<1x2x6x6xi1>) outs(%49 : tensor<1x2x6x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %69 = arith.andi %in, %out : i1
      linalg.yield %69 : i1
    } -> tensor<1x2x6x1xi1>
    %51 = linalg.generic {indexing_maps = [#map9, #map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%50, %cst_1, %45 : tensor<1x2x6x1xi1>, tensor<1x2x6x6xf32>, tensor<1x2x6x6xf32>) outs(%33 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %69 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %69 : f32
    } -> tensor<1x2x6x6xf32>
    %collapsed_24 = tensor.collapse_shape %51 [[0, 1], [2], [3]] : tensor<1x2x6x6xf32> into tensor<2x6x6xf32>
    %collapsed_25 = tensor.collapse_shape %17 [[0, 1], [2], [3]] : tensor<1x2x6x12xf32> into tensor<2x6x12xf32>
    %52 = tensor.empty() : tensor<2x6x12xf32>
    %53 = linalg.fill ins(%cst : f32) outs(%52 : tensor<2x6x12xf32>) -> tensor<2x6x12xf32>
    %54 = linalg.batch_matmul ins(%collapsed_24, %collapsed_25 : tensor<2x6x6xf32>, tensor<2x6x12xf32>) outs(%53 : tensor<2x6x12xf32>) -> tensor<2x6x12xf32>
    %expanded_26 = tensor.expand_shape %54 [[0, 1], [2], [3]] output_shape [1, 2, 6, 12] : tensor<2x6x12xf32> into tensor<1x2x6x12xf32>
    %55 = tensor.empty() : tensor<1x2x6x12xf16>
    %56 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_26 : tensor<1x2x6x12xf32>) outs(%55 : tensor<1x2x6x12xf16>) {
    ^bb0(%in: f32, %out: f16):
      %69 = arith.truncf %in : f32 to f16
      linalg.yield %69 : f16
    } -> tensor<1x2x6x12xf16>
    %57 = tensor.empty() : tensor<1x6x2x12xf16>
    %transposed_27 = linalg.transpose ins(%56 : tensor<1x2x6x12xf16>) outs(%57 : tensor<1x6x2x12xf16>) permutation = [0, 2, 1, 3] 
    %collapsed_28 = tensor.collapse_shape %transposed_27 [[0, 1], [2, 3]] : tensor<1x6x2x12xf16> into tensor<6x24xf16>
    %58 = tensor.empty() : tensor<24x24xf16>
    %transposed_29 = linalg.transpose ins(%cst_6 : tensor<24x24xf16>) outs(%58 : tensor<24x24xf16>) permutation = [1, 0] 
    %59 = tensor.empty() : tensor<24xf32>
    %60 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_5 : tensor<24xf16>) outs(%59 : tensor<24xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<24xf32>
    %61 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed_28 : tensor<6x24xf16>) outs(%3 : tensor<6x24xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<6x24xf32>
    %62 = tensor.empty() : tensor<24x24xf32>
    %63 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed_29 : tensor<24x24xf16>) outs(%62 : tensor<24x24xf32>) {
    ^bb0(%in: f16, %out: f32):
      %69 = arith.extf %in : f16 to f32
      linalg.yield %69 : f32
    } -> tensor<24x24xf32>
    %64 = linalg.fill ins(%cst : f32) outs(%3 : tensor<6x24xf32>) -> tensor<6x24xf32>
    %65 = linalg.matmul ins(%61, %63 : tensor<6x24xf32>, tensor<24x24xf32>) outs(%64 : tensor<6x24xf32>) -> tensor<6x24xf32>
    %66 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%65, %60 : tensor<6x24xf32>, tensor<24xf32>) outs(%3 : tensor<6x24xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %69 = arith.addf %in, %in_31 : f32
      linalg.yield %69 : f32
    } -> tensor<6x24xf32>
    %67 = tensor.empty() : tensor<6x24xf16>
    %68 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%66 : tensor<6x24xf32>) outs(%67 : tensor<6x24xf16>) {
    ^bb0(%in: f32, %out: f16):
      %69 = arith.truncf %in : f32 to f16
      linalg.yield %69 : f16
    } -> tensor<6x24xf16>
    %expanded_30 = tensor.expand_shape %68 [[0, 1], [2]] output_shape [1, 6, 24] : tensor<6x24xf16> into tensor<1x6x24xf16>
    return %expanded_30 : tensor<1x6x24xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_24_torch.float16: "0x02000000C22E5C2C82AA489B16AFE3A94DA867A780B29C2C58B1E3B04F2D59B13B32413227AC81A8FFB07622C7282BAF192C06A0",
      torch_tensor_24_24_torch.float16: "0x0200000066AD83AF60A60DAC70AFB427752F08A850A3DD239DADEB2E0732C7A41B2343315A31DCB00DAE68B200301931C1AC312C542A9FB1382D692E991C5C25122AB530C5318327922DD6AACA2F24AD62B1212ED82CC0298F2D3826722C532D0CAF9AA1E027EFA77EB1F524FC2FFDAE6A32F5298E2D0BAD58B1DDAC631EF4ADD1312EB066B0A2ACDC31F9AD0B32472EF1A7C22E362EA6AE61A954327D2F61AE07AB522FA22E242434B0D1B084A9CE2C92A576B167AA853266B112B11B30803249B2E8B116AC83326AAF78245531A0AC02AC62B003201932582D9730EDA226A8ABA8732FDAA694B196AC1D2D5E32C0A8B0B1CFB024B1442DD130BA2B812C41307730CD2F4E2F122BBE2E7BB03AB0072B1128BEB1C2B033B130314530E0AEE22702AAAE31EBB1C4B070B19A2F88AEC82F6B2C63AE0AAB49ADC32D3DAD6F2C772337B11BB087B0D82EA929419DC7AF79B2A0AC00B17FB23BB244B05AB2132CE32C442D81B20A301829AE2E6CAA462E32B2732C2E317E2D28B256AB7DA6D82EF2AC842796AC27A8299C80AF89B064317D31549EA73109311DB031AD7DB0392C491D2BA7DA301BAD26AFA5B0A5AE4C325AAE30ABE32D04B1EEAFCF3003ADC7AEC3A672A7C628CA2C09B1F03136B26D2C5FAB84AD1C324BB223233030D73186B14C26763266B2622A18B03E28E9B16D2ECCA9CF2F499A73A758AAFBB18DADF11E0EB1BC3140B017ADFDA64BB19B964AAE78B1211DC8316F2A633117988FAC4431F5AE0BB2B829832ECFAF992CA3AC57A6C9A997A951B1672ADFAAFF305C2858B1F8B0CFAE422E38B0FAADBE2887B06FAEEC31E8AE5AACAC30DB292031C1B1882EFEA72FB098AD51B2853003A968B296313B30672D6532E6311B32D9314F31D72A60A4F31F6EAD232E0E1E2A2A35B0EBACE6301525822CB4B198AD529D7CA52B30E3AB74310EA9152D99B06F285EB29BB12EB0512B0D240F25B7A57D3166328C2D32312AA1CDAC14294C300AA804B1502CA9AA4AAE2030189F78AFD1AF27324030AFB06506869C3A2E98B1371A5A2CA62E77257AAE45B2102FF731E3ABD6B1A52B94B045B01F2BF6A41CA3DC3195A8F42F11ACDC30F92BD2318E2CA1ACB22D9131F428062E98B0142F2DB2C631652DE1221DB2F1312A300632232D662CC5AA5BAD2E2D882CC79E28287D2C50B2C7B1F5AA7330602E3CB2D8AB86A54A2C5831921C16B16A220BADFCAF3C2F05A72C2E163123255C2F2BAE4B2F2D2057303F32F1B03332FC3043B1A92B51B13D2C0A283CB2BE2C2DAB83326032832C2631B82C2E32D3A4752A51A8509BE2AB2CAD8F2F9B2DC4ADC2B1632E02B2A0A09FB1783152315EB113B2B9AF362B88AE39AA9FAACB282EAEF12DADB0A7A47A3137AF0331CD2E38AC882C6AB03524672BA6314FAF6EAF85AE5DB2492968B104ABD4ADD821ED2BBFB0B7AB06A58DAF092AD62CA8B02331A430D9ABC6275D2636A762B062316E2E75B110B136322C2801AA6D30822BB12C2F3114A4393297B0F3AF6D2858A6742F1BAB1C286EA9E730DBA26B1AC9305A32403263B262AFACA965A98F2FE62D4CA4F41C9929A231C52E97AEB1AE222C49A531B052B27C27A1AB9AAFEA285C326D31732FEDB0752F",
      torch_tensor_72_torch.float16: "0x020000008CB01A31E82D979D9A1E3727132A76B01FABFFB123B1EBA8E6A61C3180283DA8CA9D4C2FEAABE2A83EA944B14EA70AB206AF28B0DE3004B24B32E62C6AB06931C2A988B142A7752E5AB2D5A3512D17ADC2241FAD62B01E31A3B0E7985A2C4DAF4F2E6DB13D32D12D66A76FB1721EA22C18AF95A682B288B2ADA57731EBA0182C39AD44ACBEA59BAEFE2F133014B1022C",
      torch_tensor_72_24_torch.float16: "0x020000005D31612C4DADAB24AEA978A4532F33B1E9316530BF0958AD542953B03E30E9AEFE286DB2422E6C30E7304424B72F742C61305F2FB7B1822574AC3DAE92307BA70F281D306630F92E90A8D3B145B21B2CF69821B0B52DEE318E2F5FA710272BB02B2E10B18230F8AD2EAD79B151AA0EA506AEA6307F2FC4B13AA5642C4D323FAA0330DBA103ADFF2FD2B17931863222AB292D8432E12B1C2DCC2C58AD612AF6AE943199ADF92992AB892EE41A2F2F13ABABAF022D5AAF5DB10C2DDBAFE9AC86AA6C2386ACB4AC91AA9430D32B4AAE84B0D81C2F2C609CA62F7E31A82B4F2C942F7AACA228483141AE11241CAD06B1EB2E38310FAFE52C022C1A2D312F1932F530B7B11FADF02E75AF21299AAD3029602E1B2CBF304AA6182F392C1EAC9DB0FA31CAABEC301E3035A065B1352451AECD2A31AD0931E5B109AB1F28FC245E3121AC37B153304D2B4E30BBAFACAF47AD6E236D2C82AFECA484A8F631B6AC543202B062ADEAB0D0307EB0682DCDAC82325F27ACB17F285A2651B23E293B32852B72946BA9F12AD2AD6F32A6311A2EDEAC22B285AF5A32FFB13DB288A3282C80B210B28C1462AC8D30802BABB1E3B17C30A2A8B7AD1D2C23A93F2EA02AA8AD3CB1122FD9AFC8A525279AAF1E2F98B06B2A9725CB2C69B20A225E2E2FB0772A8D128B3188A9B615AFAD70AA7B2B4DB2F530B230882DE43011ACF429512184B006ADA3AC76AACDB198B0F6A4F3A7EEB195291D2F71317F3190B030AC33AECB28002BD029A22FE42E03AF7C306830EA26AFB102B0482B842C1732A62EBC2C219F7430C1AC522D39AECE97B92FFF2DDDA94B9941AF0D2E65307F2C52B2ADB05F307BA70330D130A7ABAAAF25B2FF2CB32E88A857B235B0A2A1F62D61AC37B08CB0D831BB2C4EB109B08CB18F274EADA99122A8B8B1D6B111B179AD102825AE739F42A6F931F5AD233204B173B1402C9AAFB32E3AAF25315332B12296291732BF2FB4B1B19EE5B1FD30C9A8D49503B01BAFC826643191AEF024EA31DB311CA91F32C22CF331341E89B11DABD62BF72E82B21531DCB1A82F7232702AEEA8312FC1ABD7B0A3B0242EFD303B2055B26BB2E6A90D2F5AB00B2B24AF5131D9AA72A9BBB1DAB110233A280F2FB6B194288DA7AA2FF1ADC92B442D902E7BAC342C1FA9092B04B031B158B11BB087ADC727B7A970AF061720AC073061B1D2AC33B07326B42103A27B32FCAC83A7C02A7431F330F825F1AC4B2C1C30769C2C2F593100AFC7A9E1B1FF29A83013A92B282D2C759C14319D276CB265B179B24F20102FE5A6DF31B3A85829E4319D2EAB9E4B32CEAFDE2C20300BB023B22E2CF5AC98AE3229BDB0E031B1A42FAC7631462BFA283FAE3A32F5AB6F31AFA38E2E9830DDB05BB076B2B6309E31C6AC66AE6028092F732A72A928B096313BB050B237AD3629DB2C0D2D91AF04ADCFAD54AE80B1592999AB49B2A1AFD8AFA3AD09B088A8AE2C49B17AA485ABAEAECDA989ADB81EB7B0F428FF316A31DBAD072C2DB2803182B2D6B1DDB111B21427E9AA412A77A27D9CB8ACC0AF78B1982EBCAE50A9582E79AA96AA5BB097B1452EE5A91B30E1223F8CE6B19D1CE8A974AF0CAA7721ECB058288C3029293C32192E27B124AD4AAAD12BF69D4231122623B0CAAC6FB134AB6C2E09183BB2A7B1BC2CBCB136B1CAAF3A326EAB63AD69B02E3038A80A293E2A5E2B2E306C216825C9A213B1FBA93832A1B01FB07BB256221CB2B1AE0532692DF62E79288DB114AE4AB10AB0732C3FAB6232C3B093B17332A5B18F31092BF4B1B0311DAB63AD18B186B1D1296BB25E2D75AA962C66AA852CB69DAE2B51AD7EB0A8262BB00DB048B22AAC5DB01631B530332A4F314A2E27B23AA53EA8EFAF712B14AC3FAEE09858B0683122302F32A1A8442C34A068B1E92D90B0B7ACDAAD5FB27F1F4828C5A3CE300321C2A820AFC2AF6EA7ABAF4FB0E9A69DA8F9AFA22F8A3174B0B92D10AE6DA51932B0263AB201326CA08BAEE6AE9A310E1B372F4B3012AD6F243AB07431E8AE57309F2A08309AB0809EC52E2CA0009A5E2EE2B03DA9F32D682E11322BA9312A6EAE63A88FAED7301815512D302FDE289025A6A388B13628CAA97EB1163292A585AE5CB204B2FA2CF7ADA5AD8FAF463148AA3C30303110B1E030FDA84232AC2E54B2DB28982CBDACF43069B125AC39326132872ECCAF9FB150B188AA672F232C59A6E03121311BAEA8ADE8986C29FC950B2D8230B6A86A2E1B27042D612DFCAAD3AD962D2FB0DC2E31B07B303E2D67AA782F4DAC9129B12B56253F29269C8CAB4A2F272DDF2C6930D6AE12AAF59D453134B17EAF39AA94B129B17930E02041B150A8DF9EA5AC77B11C2F74A6613201B12CAF6EA18CB0C3300D31EB3120B0A630893033ADBC253A2EAD301AB2813292AA532D0FB007B16CB0B32F72AE982FE62B322DD0A922AC1DAE4DAF0632AEA19AAD14B28C207CB2EC98203086AF2E2F2BAC06B178B27D2EFFB0612E7B271A2FE9B0B63182B2F5B0D62F1B1F56AF7BA9D0B1AFB19BA9FC30CE2BED28EDAAF2310118692CA51A14285B2C0331852FB026392DDCAB7730562BEE3014A855B12929502D4731102DD42C33317DACC431B32E5D30A93056B1CE2E153297B07BA4F9AF4FAACA27FD2E96AB2FB20E2F542FBDA898310931C2A909209A281FA970AAE6AD6EAF862EC2AB44AEC1312D28B730F4315CA7CB270E327FB0D5AB702717A3F52ADF2E60AD1224E93164AF6EB002B1CF2FFEB15AAE6930D5AF50311BAE2228D726219D12308C3114B0542FFB2ACA9B91B0C02BBE309BB108B26CB20A2A82AB0FAC1532AAAA26B0B3242CAFA8ABE72E082A7BB038326B3074B0B12D5E2DB0B097B069B1D22D8D28852DBDADE930AC2636B194AAAB2EBF29FFA790B010B0A2317CAFA1305FAC2E185CB23FAC8231DDB1932E7FB19F27ECB12CB146B188AC1D27CAB09F2ADE2F5331C9314D30B2ABD1A4C831802EEEAAEE30B5B197314F2FCAB054B11C3172328F241BAD702FE52D86A63B313C30842AC82E1EB21FAEBA251B2B25A7EF2CF62B09B21F2C40A47FB00E1F6DAAF0AEF4B17731EFAF05273C3195A648B052B257288EAE9F232C2C67AB6E30CDA637AD52B0ED2B0AB07E2998A67D3068AE70AEC1A6FBAFFB2CC9AC5C2D952FA12FCCA8212FEBAE82B2F9A4BCB00FB1A42A953124ADE9A1BBB09128732B03A8F83042B103A740AFBC3188316D3202322D2D00B16EB0432AD5B12330AE2D3C2AB4B1C03088A57BADD22E6A24D0AD1E2A5BB01232BA31062EE92E7EB243AF49B2CFAE6AB1CF300C2FB22FCDADFB308DA7C5AA092F5330B2B0383246A5F52A81B2D12577AE17B074ADCA9371AB2FB0AD30C62B14B27B296B2AAE1F582A60A4B72D99B092ADE5300CB0692E0B32F9B1B9AD933152A228297027622D62ADC926733069A4FEB1842CACAA83A9D02E9428E7AF07AEF2A775AA88A977B0BB30C62E2829EA291E26E230EA29F6272EAF5C2C1CB21F2CA9B168ADE62EC8AF343138AF3032072CA9ADF82FC9B123B018B0E12622259EB14E32648AFAAEFE1C9CAD352BBB2C69AB1822C62F40B0D4A9B6A752B04224AF1F47B15C293C32F32E16AFFB317DB0A4AEC32D32313C32A03132AFFB291AB09E1C69316F2E08B29FAD83B1272EA2A6C6B02DAC4A2CD62421328D991C2CEAAB3C267D1F9C31792D72AFCEB137B2BFACC126253222A51C2DA42E01B167B1F32C172E15AE182865B24519682AEA1726A8702D2FABDD30A0B177AF74B1E8B1D83077AA22B16B29F2B06721362E86A9B72E5D293EB1242936300FAAF024AB267E24CB2A41B2F530B32D7426C12845B176AB8CA0362A2BAF8B250EACC1309BB176256D3013B1FE9D092E462D2526482D8EB07131A91C3930C829D0A5992D3332713280B15722B1B09D2FB03096B00AA285305230E9B06330A0A88EB13429162ED62F71B0BBB064B0672FB5B10D97AEABB42D222999AE902803324D2879AE001FFEB131B0DAA812B0883112290F31F3A944A7972AC5AB74AC68B2EC30E93178B253ACF1B04EADF930FD2E0EA4942DCE2B222F40B10A2C30B24CB0DEAC17A52AB2341D2C282FAD3D2CB53177A8F5AEC9B1C5B03AAFD4B023AD322F172CE3317C32B4AC1EAD272734B11B2FB4A878B1EEB080B02E2B02312D3132AB97AFCCAD76B0BDAAE6B1FC2E26B210B06230E3B03F2AE53070329C2E03AB772FE69E07AC7211DC2961307C2D3D2ED12743A17C2D492A40B23928CDADEEAE0D2D58296D2833AE092E213265265F2DBBB1C42F8A2CE32D732DDFAA46A25132C830AFB02F318032DF2619B1112947A9B23047B2B02AE7981D247E308D1B42B19FAF3BAD93250B2DE0A828ADBC2D5AB2903013A68C30F0309525222C64AFAE30A52F1BA8182DDBA11A31612DC330F0B15D32DE2C5A2ED2294A30263274A45CB1003283A94DAE05304A2FFF268FA200A9FD31F62FC82F2A30D6AE7529A7B1972F79B287B275B2073070259B0F2828F2ACEFAB66B062AA05B0801D223166B16D2EDCB06AAD1C297F285B310185FAAC67AD211EE6B01FB197AD5F1D69B075AFAA30093218AC9BB100AD462D3D2C0DACC1B1DBABD8A9862F7AAED72F402761A8D2B17332A9A81C30C2AE5CB235B1B2AE29AC61A7733106B2852E7F31621513B0AF1E332AC82DF1AB7CAC2AAE51B2972CF0B047AE4D980931CF31C0B0AA31DA3147318D243F31592EB0B0E3AEDD1BA1B04DAC4431152EB0316916A9AE5330B423662889AD5E2DD3B03631B731B72C1631EE2FFDACAAB1E0261A3059A56624D730652DE230AC27DC2540AA69A8F1AE5E30F531D92CF01D50AC73B2D7A8A3B0D3B02CA924A94529BCB0B230F2B130AEF6AC7222662DE3AA14282FAA23AD4FA7432958B2"
    }
  }
#-}
