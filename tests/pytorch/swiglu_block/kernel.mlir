#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0) -> (d0)>
module {
  func.func @main(%arg0: tensor<3x20xf16>) -> tensor<3x20xf16> {
    %cst = arith.constant 0.000000e+00 : f16
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_20_torch.float16_1> : tensor<20xf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_20_28_torch.float16> : tensor<20x28xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_28_torch.float16_1> : tensor<28xf16>
    %cst_5 = arith.constant dense_resource<torch_tensor_28_20_torch.float16_1> : tensor<28x20xf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_28_torch.float16> : tensor<28xf16>
    %cst_7 = arith.constant dense_resource<torch_tensor_28_20_torch.float16> : tensor<28x20xf16>
    %cst_8 = arith.constant 1.000000e-05 : f64
    %cst_9 = arith.constant dense_resource<torch_tensor_20_torch.float16> : tensor<20xf16>
    %cst_10 = arith.constant 2.000000e+01 : f16
    %0 = tensor.empty() : tensor<3x20xf16>
    %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg0 : tensor<3x20xf16>, tensor<3x20xf16>) outs(%0 : tensor<3x20xf16>) {
    ^bb0(%in: f16, %in_13: f16, %out: f16):
      %44 = arith.mulf %in, %in_13 : f16
      linalg.yield %44 : f16
    } -> tensor<3x20xf16>
    %2 = tensor.empty() : tensor<3x1xf16>
    %3 = linalg.fill ins(%cst : f16) outs(%2 : tensor<3x1xf16>) -> tensor<3x1xf16>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%1 : tensor<3x20xf16>) outs(%3 : tensor<3x1xf16>) {
    ^bb0(%in: f16, %out: f16):
      %44 = arith.addf %in, %out : f16
      linalg.yield %44 : f16
    } -> tensor<3x1xf16>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<3x1xf16>) outs(%2 : tensor<3x1xf16>) {
    ^bb0(%in: f16, %out: f16):
      %44 = arith.divf %in, %cst_10 : f16
      linalg.yield %44 : f16
    } -> tensor<3x1xf16>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<3x1xf16>) outs(%2 : tensor<3x1xf16>) {
    ^bb0(%in: f16, %out: f16):
      %44 = arith.truncf %cst_8 : f64 to f16
      %45 = arith.addf %in, %44 : f16
      linalg.yield %45 : f16
    } -> tensor<3x1xf16>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%6 : tensor<3x1xf16>) outs(%2 : tensor<3x1xf16>) {
    ^bb0(%in: f16, %out: f16):
      %44 = math.rsqrt %in : f16
      linalg.yield %44 : f16
    } -> tensor<3x1xf16>
    %8 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %7 : tensor<3x20xf16>, tensor<3x1xf16>) outs(%0 : tensor<3x20xf16>) {
    ^bb0(%in: f16, %in_13: f16, %out: f16):
      %44 = arith.mulf %in, %in_13 : f16
      linalg.yield %44 : f16
    } -> tensor<3x20xf16>
    %9 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%8, %cst_9 : tensor<3x20xf16>, tensor<20xf16>) outs(%0 : tensor<3x20xf16>) {
    ^bb0(%in: f16, %in_13: f16, %out: f16):
      %44 = arith.mulf %in, %in_13 : f16
      linalg.yield %44 : f16
    } -> tensor<3x20xf16>
    %10 = tensor.empty() : tensor<20x28xf16>
    %transposed = linalg.transpose ins(%cst_7 : tensor<28x20xf16>) outs(%10 : tensor<20x28xf16>) permutation = [1, 0] 
    %11 = tensor.empty() : tensor<28xf32>
    %12 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%cst_6 : tensor<28xf16>) outs(%11 : tensor<28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<28xf32>
    %13 = tensor.empty() : tensor<3x20xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%9 : tensor<3x20xf16>) outs(%13 : tensor<3x20xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<3x20xf32>
    %15 = tensor.empty() : tensor<20x28xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<20x28xf16>) outs(%15 : tensor<20x28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<20x28xf32>
    %17 = tensor.empty() : tensor<3x28xf32>
    %18 = linalg.fill ins(%cst_0 : f32) outs(%17 : tensor<3x28xf32>) -> tensor<3x28xf32>
    %19 = linalg.matmul ins(%14, %16 : tensor<3x20xf32>, tensor<20x28xf32>) outs(%18 : tensor<3x28xf32>) -> tensor<3x28xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%19, %12 : tensor<3x28xf32>, tensor<28xf32>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.addf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<3x28xf32>
    %21 = tensor.empty() : tensor<3x28xf16>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<3x28xf32>) outs(%21 : tensor<3x28xf16>) {
    ^bb0(%in: f32, %out: f16):
      %44 = arith.truncf %in : f32 to f16
      linalg.yield %44 : f16
    } -> tensor<3x28xf16>
    %23 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<3x28xf16>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<3x28xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%23 : tensor<3x28xf32>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f32, %out: f32):
      %44 = arith.negf %in : f32
      %45 = math.exp %44 : f32
      %46 = arith.addf %45, %cst_1 : f32
      %47 = arith.divf %cst_1, %46 : f32
      linalg.yield %47 : f32
    } -> tensor<3x28xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%23, %24 : tensor<3x28xf32>, tensor<3x28xf32>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.mulf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<3x28xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%25 : tensor<3x28xf32>) outs(%21 : tensor<3x28xf16>) {
    ^bb0(%in: f32, %out: f16):
      %44 = arith.truncf %in : f32 to f16
      linalg.yield %44 : f16
    } -> tensor<3x28xf16>
    %transposed_11 = linalg.transpose ins(%cst_5 : tensor<28x20xf16>) outs(%10 : tensor<20x28xf16>) permutation = [1, 0] 
    %27 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%cst_4 : tensor<28xf16>) outs(%11 : tensor<28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<28xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%transposed_11 : tensor<20x28xf16>) outs(%15 : tensor<20x28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<20x28xf32>
    %29 = linalg.matmul ins(%14, %28 : tensor<3x20xf32>, tensor<20x28xf32>) outs(%18 : tensor<3x28xf32>) -> tensor<3x28xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%29, %27 : tensor<3x28xf32>, tensor<28xf32>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.addf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<3x28xf32>
    %31 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<3x28xf32>) outs(%21 : tensor<3x28xf16>) {
    ^bb0(%in: f32, %out: f16):
      %44 = arith.truncf %in : f32 to f16
      linalg.yield %44 : f16
    } -> tensor<3x28xf16>
    %32 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%26, %31 : tensor<3x28xf16>, tensor<3x28xf16>) outs(%21 : tensor<3x28xf16>) {
    ^bb0(%in: f16, %in_13: f16, %out: f16):
      %44 = arith.mulf %in, %in_13 : f16
      linalg.yield %44 : f16
    } -> tensor<3x28xf16>
    %33 = tensor.empty() : tensor<28x20xf16>
    %transposed_12 = linalg.transpose ins(%cst_3 : tensor<20x28xf16>) outs(%33 : tensor<28x20xf16>) permutation = [1, 0] 
    %34 = tensor.empty() : tensor<20xf32>
    %35 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]} ins(%cst_2 : tensor<20xf16>) outs(%34 : tensor<20xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<20xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%32 : tensor<3x28xf16>) outs(%17 : tensor<3x28xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<3x28xf32>
    %37 = tensor.empty() : tensor<28x20xf32>
    %38 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%transposed_12 : tensor<28x20xf16>) outs(%37 : tensor<28x20xf32>) {
    ^bb0(%in: f16, %out: f32):
      %44 = arith.extf %in : f16 to f32
      linalg.yield %44 : f32
    } -> tensor<28x20xf32>
    %39 = linalg.fill ins(%cst_0 : f32) outs(%13 : tensor<3x20xf32>) -> tensor<3x20xf32>
    %40 = linalg.matmul ins(%36, %38 : tensor<3x28xf32>, tensor<28x20xf32>) outs(%39 : tensor<3x20xf32>) -> tensor<3x20xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel"]} ins(%40, %35 : tensor<3x20xf32>, tensor<20xf32>) outs(%13 : tensor<3x20xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %44 = arith.addf %in, %in_13 : f32
      linalg.yield %44 : f32
    } -> tensor<3x20xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%41 : tensor<3x20xf32>) outs(%0 : tensor<3x20xf16>) {
    ^bb0(%in: f32, %out: f16):
      %44 = arith.truncf %in : f32 to f16
      linalg.yield %44 : f16
    } -> tensor<3x20xf16>
    %43 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %42 : tensor<3x20xf16>, tensor<3x20xf16>) outs(%0 : tensor<3x20xf16>) {
    ^bb0(%in: f16, %in_13: f16, %out: f16):
      %44 = arith.addf %in, %in_13 : f16
      linalg.yield %44 : f16
    } -> tensor<3x20xf16>
    return %43 : tensor<3x20xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_20_torch.float16_1: "0x020000009CADE7318C302023F52322B1913041A70BADD0B0F930BC2D492F02251BB0F42C94250F2C06AAB5AD",
      torch_tensor_20_28_torch.float16: "0x02000000CBAC8B2158319CA528B180AD8E3150A94EAD722DFD2555B10931D02E42314B2D14ACE6ABDD2DB0A8BE28DCB1FBAD7E2CC5A0D1AD46B1B02FDDA8F1B1D631E32D3CAF6AB0D831771246AFF62E0AA9A1224DAE1FB104B050A561B0F6313018A1ACC82C5DB130AE8B2C23B1072E11240BB100B2A52BB82DD6A859B1F9AE24250A1F312A472812A1622EDE3109317F3115AC21AC5AA5262BE52C50A4D0AF90B0D23181AA8AA66AAFFFAD5029182DC8AC74ACCA303BAE83B08CA7C1314329AF2606A68F2FFFAD1A30B7296125A92676AF7E305A2EBBB0A1B13AAA0530F4AD9B3115AE76B1522D4FAFA0A78BABB0A345B18CB1332D7BA54CAFEE9C85B16C2ABE2DDD31EDB0DEA5902E8B314DB0242DFE2C4B2F2BB0513045AD72AFCE281F3101B0752E8AA5B92BB830912A05B148ABCD281AB106287FAECFA8542CDEB0C4AF842DFBB12930AAB03B9AF728C62C82AF8326352D30318DB003AE0C2B369E15B017B15FB13BB026AD33B04EB18E23182FB4ADD624C598A72D32B09820A5315130FEB148A73717FDABF2AF35B00530D5AB3AA2192B6CAF5024322F12AF0A2B9C9EA62E05306B2AD91D35B1D12C602F65AC01B2E730AEA9D728CDAAB72FE631952FB3AB3D30E72DB824DFB032ADFCB10B30FA310C2FBB2BB829D23122AE10AC6EB1CAA4A3229F2A35B099A5FCB0EBB04E26E7B1712A92B135B005A9C5B1E230F43051AE1129302EB02B7BA6B4B166304EB17BA80122F7AB6CAC3AB155217EA54631F7ABAD3095206FADC1A97DA50218F8A72E2BFB309B27622C782F3729932D582EA93185B1242C62A058A8AAAC452F8831EFB0892E2C303A288F18A730BD1D09AA25A3C32B0E2A38A1A32B842AE6B0072A662F8C256AA4A23049B185AD77AD3A31D9B1CC24DCB15D9E822CA8A9DF31EE102BAE3D2A4A2E278E2C31A8AF292DDE2E022E8B84E82ABFB0BFB004A210A67E3064301A308AADBFB0ACB1612C73B109B21DAE1BB1C4AC9DAF35AEC0318FA804314B1C39A615AB53B0DCB0303074ABE5B18D312E1B0CB0C1B014B14DB179312B30EA2327B154AAAEB12B2C6CAA2DA98CABAC2D8C2E4D290FA6C8A4C39A81B0E73137AD092FC8AE3215242C8DB18C2DA1B0C026CCA8EF2EE1317429879DFEAD822CD2ADFF2C3EAD1A30A3306B2FC1179C2D83B1E83049AA692C19A810ACAEADCD2F95AE44A81A2EE02417B103B2E1AD94314DB0AA2E543003AD57AD5AB08C27C3A6B3203F2D142DA2ABA522BF291F1CD728E6ACF530F6A431A66DB162B0051E7BA715AE552E55A4412C183190ADF4ADDCA819A40DAECFA9949D6D2D98317A301F2519A2322AE69F59A6292CECB025B1451255ABFBADA1B10D30B69F80AEEDAC5C2A63B03722C6981F2CCC2CE7AF392D91303B22292E94ACCE28112B96AD782FB8B18BAC1EAF2EAF54AFB3B12728C9A818B1188508A8FD2CBDB0CEAAFB28202D52238E2A0C3231AC1F3036315AB1DA29DA2E8CA7AD2E951E9B302B1CBEAF9830322B2531012A6C2E8B2F1328A0A9FF2837B09C1EC6AB1E22CAB0642F94B12E2DF72F8BB177317FB0C0A8442EACAB643156AD7AA6E8AF",
      torch_tensor_28_torch.float16_1: "0x0200000076A9ABB0C52808ACD9A7EF32929E4032A52753AD3F3113B0931F6F2A6C2E9AB29E2169ABA430D12CBC2D4D3068AA56A3BE31C4B1F2B03024",
      torch_tensor_28_20_torch.float16_1: "0x02000000362DB731D8329528D32069AE0B3026B086ABFBB1E1B20030C723B431B231822FBA2D6EAB9A2FE22EF42C9C9E4628101431B1A52A43B1F22E43B0ADACC9AEA6310AB14F2F2D2F0F312C2BCD2FA831A329DE2C98B1ADAB3125EF260EAD18B372AB7B2D293276B2D52ECAB2D8B27BB090A7FE2B71B1833178320B23D3317BAEA9AD63A74126FEB0BBB1A72D202C0033D6AD0E2DC6AD112F58A24E31F32FF5315B2F4D202B3234B0C032FE32D632AFAE95AF3E23752C2E2FD22D18322CABB2ACCC2CFA2B2DB089256FB133AC9EAD463271B23AB001B3382B82B1A12CF8B095B050AF4C289332B43253A402B3BAAC74AD16AA782D342F582E172CCBADDC9849274FAF1FA525A7C3B2DA30CAA530B2A931B3AF112D19334D211E2CB02D683164AC07B07BA49931EC24F930CF96642CF61F371ECFB241B2C224152FCF30F820082EFC2D2DB24AB28CB1E01B86B094AC48A8952DA32AA332743291B0C591BA283F326FACA0AD88B046310EAC5CADD7309632D3A00BB1D531E5AC98AE08B1E2AE9BB121B085B2C5A9C12D6FB11E8D47ADEC2E333297A734AF7FB134B0222C912AB52F41A85A2F60B2B22BF23215B36EAF95307AA8A1AF5E30AD237C2059AC6431F02F21295E28662F7530DFAD46A6482EEFAEB132E7B09B2E24B1982CFF30E726BDA58D3023B1D4B019B268B0F11D7DAE602ABA1FF53135AED4ABBC303DABDA32AFAD0499C8AAAD2E7C2D9FAFB73046A33DAB9E9CFB300533F72E0229AB30FCAD7BAF22ACA2B0272E7025E5ACD0A58A9C2332633282B13F2D872D792DCEA7282B342BF732DCB26EADD0B0F1AE9F295D3069B1A730FA310EAFFF2859AF212AA3AE93ADCAB0F8B1B6313BA75A9E1FAFFD3018B0CAAD96B104B25A3286B1E7A724AC3E2DA82B7CB16D3221B3A925C8A4A2AAE0300B3275270EAD52317F302429D4ABD42061323526A4A90FB2ABAF2B3108A0A0A3922DB5B0BCA306AC7D2FD3317E30563165B215ADC72614B2C42BB1B0222ECB311FB2FF31AD2EB9B0D93232B2D1B01EAFCCA1242933ACC8B29CA66E3182312A2F28281D2B84B1CC2D1FB3E9AD86AB4131AD9E85AE0029F0B194ABED2B95A303A660306FB13AAFED32B229A2A86A2F4E30C8A8F6ADAEA8322D4FA72A30D6B105AF74318227C329B52CC3AAB9AD1B2C96ABE9AD9027EC2A2BA5D7B054A80EB0882FBEB0B531B32D21B24F3114B3A8A278B028B2AC25F0AE2C31A0B1F0315130443231AC63B0C1B0F3311EAF0CA769A8ED28DFB1C5314BB10A3399AD64AEDEA73C2C4EA924B308311633382F0033CD2B7CA4B3B141B2EDB043AB2B30E8AD72A0779AADB0339EE932B8317331A5A5101CD32FC3ACCDAD1F328922D5B00732C028A82F37B25029603021A811B0BA31A82E132CC52A0E1D1A3042AA36B0772DA32B732D5CA699A78DA48C2B7EB1ABB25B2DD6AFD1A4EF2B04289D308127162B20A53A283F2DE230C8B2F6AD6CB2B5AD5D30C8B269B225303AB03B31762C2F2BAF31A1B23D31A42CCBB0F72AFAABBFAD33A6BFAE423229321BA658B201A39023C8305E1F2A2C982B0FB070B065B231976F2C12A4F232",
      torch_tensor_28_torch.float16: "0x02000000B2A9673144314AB065A021ACA8AF08A9F7AC003019AF67280AB077ACA23107AFE2A2D532E62C49AF4CB005AD7BAC3B2E5DAA0932DAAF7AAC",
      torch_tensor_28_20_torch.float16: "0x02000000F6A033304F2EDC315A9ECFB0BC30E8AC692F0EAB152E7032A73283B2BCB0EBAD90B0DE320EA5BFB05EAEE8AFD72D3EB2ACB20EB3292E132F72B0192B483129280EAA3B2423A6352FDCB0422F083056B0D8310733A4AD02AC222F9BB1A92DAD2A833037B2F2B16D2E282DA9B2FBAF8CB220B175AEEC31B2A91C30CC32862E68B2342F752D8C310FB36730DB31A8B2FD251C3234B1B22C532E802B1D33DC31243223A70032ABB2B9AF1FAA40AC9C32C02E9B30DE3058B1A1A62E28722B5C2FB2AD51ACFD31AEABF8B0DA30D8307DACB9A948B1FAB1622D1DAEB231BBB1EAA7F21C5B2FCB31D8304D2E92AE1CB167B2AE21F13270A9D2A033B1652C89300EB30AB14D31C72A23A31E295AA800B1B0B2B530CFA651AD63ABCEAF3DAC24B25B31D82D38AFE2AC6C2E4DAD8C2BE12B81B02B2B012340322EAD5CAB2A32D8B12324E5326BAEDC325932A83276A579323CAEE6AC6A2D0C2AE42FCD327BB0982FCA2C8D2FC92E5AADA8B1BA3115B09330D1B2F4A8DB18F428A124822C60A6022B1533A1B040A276AD473220323E9EF6AC6CB01F31E2A3BD3215304332A931A6B0302CEFAD2E2F26A5F524F3B065B2642DA72AF924DC30FAAD142DE2AFEE2989AA0331423237322621383026B333B01E291C159EB156AEAFAE17B37625E130CF2DCDAE92B2C6B13F1CEC30CCADCAAFA2AFF5A4CCB250B20B33D3AE2AA9A8AB49B20CA9612CD0ADE1A0629420B33331C831E130B3AC7A2FB4B215ABD2A90EAD032E85AEA2A622ACB8B2BAA810B22C30A62FB432CEACD2219B2925338F3268AF17B273B2E4AE0432CE2CE7324E31A41A6FB0FD32BD31322ED1AFA3313625BB30F92D992F47B2EFAF4B30F7A93AB28232F49CC63198B1ED2C64AD06AEF8A94CADD72F70A96D31882A6CA822B08DB22DACA0B24EA97C1B61A308AFF73008300DABA7AD80303A328DB22FAA50A52EAD1C323AA81132871436A62CB0C2AC9D2C552E13A0D132F4B07D2D7232FAA8AE318D1B5CB1DAAF542D31AEE22A0B33DC2C5BA5272B1FB003B261B101B2E029932915AE00B3C12F0FB0C7A800B209B0F82DABB215B05D3157AFF5AD05AC1E2EB2B0BD25D82D28A42D2975B1782E592D2EA7EBB1B92DAB3002A9BF2E4E2DB9ADF3A31F335314B2B12DA41F2FACAC7FAFE531922FDDA8D9210EA6A52A122054B04E29FD1D672374AD552BC9B1472CC12F4DA68FB1A992330D2FB210B19E325A31EE2FF530822D0730BD30B0AA47A71A314785A8B08CB10030ED318F31C328F03092B228B1E3B2C431259897AED82C5BAD97B0852D3E2920B1B7B0B62E7131A92430AFE92EFE2844B2A3B0442A6D3099ACEB2E6EB0D93219315C295E2EFB2C39B0FD97A22B76AADD3285AD64B2D0AEA4B2E5316DAE09B130A6D2B07AAF4C2F5FB1C02E38311C905B2E02B09431F332CD2A85321BB349A6B02938B2F72E74AD2DADADB1DA2D35B113AA5B2E6431792A57AD3AAE04304F290632642DC431C4B1C13193AEA9AB7B155EA9A929603246B06C2CC0B17E28E531D3302132BF2FBCA4792BFBAD13322A2F3DB13032CC9A17A1D5AB8DABBB21FDAEA8B25FAF",
      torch_tensor_20_torch.float16: "0x02000000003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C003C"
    }
  }
#-}
