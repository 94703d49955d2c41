#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<2x12xf16>, %arg1: tensor<2x16xf16>) -> tensor<2x16xf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f16
    %cst_1 = arith.constant dense_resource<torch_tensor_48_torch.float16_1> : tensor<48xf16>
    %cst_2 = arith.constant dense_resource<torch_tensor_48_16_torch.float16> : tensor<48x16xf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_48_torch.float16> : tensor<48xf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_48_12_torch.float16> : tensor<48x12xf16>
    %0 = tensor.empty() : tensor<12x48xf16>
    %transposed = linalg.transpose ins(%cst_4 : tensor<48x12xf16>) outs(%0 : tensor<12x48xf16>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<48xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_3 : tensor<48xf16>) outs(%1 : tensor<48xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<48xf32>
    %3 = tensor.empty() : tensor<2x12xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<2x12xf16>) outs(%3 : tensor<2x12xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<2x12xf32>
    %5 = tensor.empty() : tensor<12x48xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<12x48xf16>) outs(%5 : tensor<12x48xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<12x48xf32>
    %7 = tensor.empty() : tensor<2x48xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<2x48xf32>) -> tensor<2x48xf32>
    %9 = linalg.matmul ins(%4, %6 : tensor<2x12xf32>, tensor<12x48xf32>) outs(%8 : tensor<2x48xf32>) -> tensor<2x48xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%9, %2 : tensor<2x48xf32>, tensor<48xf32>) outs(%7 : tensor<2x48xf32>) {
    ^bb0(%in: f32, %in_11: f32, %out: f32):
      %33 = arith.addf %in, %in_11 : f32
      linalg.yield %33 : f32
    } -> tensor<2x48xf32>
    %11 = tensor.empty() : tensor<2x48xf16>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<2x48xf32>) outs(%11 : tensor<2x48xf16>) {
    ^bb0(%in: f32, %out: f16):
      %33 = arith.truncf %in : f32 to f16
      linalg.yield %33 : f16
    } -> tensor<2x48xf16>
    %extracted_slice = tensor.extract_slice %12[0, 0] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %extracted_slice_5 = tensor.extract_slice %12[0, 16] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %extracted_slice_6 = tensor.extract_slice %12[0, 32] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %13 = tensor.empty() : tensor<16x48xf16>
    %transposed_7 = linalg.transpose ins(%cst_2 : tensor<48x16xf16>) outs(%13 : tensor<16x48xf16>) permutation = [1, 0] 
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_1 : tensor<48xf16>) outs(%1 : tensor<48xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<48xf32>
    %15 = tensor.empty() : tensor<2x16xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x16xf16>) outs(%15 : tensor<2x16xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<2x16xf32>
    %17 = tensor.empty() : tensor<16x48xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed_7 : tensor<16x48xf16>) outs(%17 : tensor<16x48xf32>) {
    ^bb0(%in: f16, %out: f32):
      %33 = arith.extf %in : f16 to f32
      linalg.yield %33 : f32
    } -> tensor<16x48xf32>
    %19 = linalg.matmul ins(%16, %18 : tensor<2x16xf32>, tensor<16x48xf32>) outs(%8 : tensor<2x48xf32>) -> tensor<2x48xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%19, %14 : tensor<2x48xf32>, tensor<48xf32>) outs(%7 : tensor<2x48xf32>) {
    ^bb0(%in: f32, %in_11: f32, %out: f32):
      %33 = arith.addf %in, %in_11 : f32
      linalg.yield %33 : f32
    } -> tensor<2x48xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<2x48xf32>) outs(%11 : tensor<2x48xf16>) {
    ^bb0(%in: f32, %out: f16):
      %33 = arith.truncf %in : f32 to f16
      linalg.yield %33 : f16
    } -> tensor<2x48xf16>
    %extracted_slice_8 = tensor.extract_slice %21[0, 0] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %extracted_slice_9 = tensor.extract_slice %21[0, 16] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %extracted_slice_10 = tensor.extract_slice %21[0, 32] [2, 16] [1, 1] : tensor<2x48xf16> to tensor<2x16xf16>
    %22 = tensor.empty() : tensor<2x16xf16>
    %23 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_8, %extracted_slice : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.addf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %24 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%23 : tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %33 = arith.negf %in : f16
      %34 = math.exp %33 : f16
      %35 = arith.addf %34, %cst_0 : f16
      %36 = arith.divf %cst_0, %35 : f16
      linalg.yield %36 : f16
    } -> tensor<2x16xf16>
    %25 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_9, %extracted_slice_5 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.addf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %26 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%25 : tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %33 = arith.negf %in : f16
      %34 = math.exp %33 : f16
      %35 = arith.addf %34, %cst_0 : f16
      %36 = arith.divf %cst_0, %35 : f16
      linalg.yield %36 : f16
    } -> tensor<2x16xf16>
    %27 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_10, %24 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.mulf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %28 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_6, %27 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.addf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %29 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %out: f16):
      %33 = math.tanh %in : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %30 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1, %29 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.subf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %31 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%30, %26 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.mulf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    %32 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%31, %29 : tensor<2x16xf16>, tensor<2x16xf16>) outs(%22 : tensor<2x16xf16>) {
    ^bb0(%in: f16, %in_11: f16, %out: f16):
      %33 = arith.addf %in, %in_11 : f16
      linalg.yield %33 : f16
    } -> tensor<2x16xf16>
    return %32 : tensor<2x16xf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_48_torch.float16_1: "0x02000000F9AF55AB06AA6133DDB08028892CF0AFFBA3C9A91B32B9312DA21AB098B0D0AEF13281325D2A74B31C2DF3A979302830B632A924E6246C1787310A328A2F66AAA5AC6A3323B08129082D2530DAB02EAA7A9FD6A5DEB2E72E1EB20AACE82C4A32",
      torch_tensor_48_16_torch.float16: "0x02000000FB3001AD25B10430502EA22D722F05ACE3315C30F6AEE131C42D5D20B11BE0322920A02DD731EB223F33BCB041A62D25F122D1B1A2337DB0C63162AE5D2E68B0F8AE382C803125A5002E6AB00F2D31A74AABE12F50ADE3B08AACFB2FA9333B339731F0B02533832EB029A3B040B0212CADA585AC1BB2D232F42C342803264E30D3B01DA11033F8A8DAB2C6B0F63037308631A8AD70AF13B36A24EBAA973335AF15B17D2ED6ADF1A5FB33FD30F9B32C220720D333EBB2ED30DBB3DDB31AB0A7B3E0A3763270AC11B282A583B26D31A0281833CA2EB92D642D6E3301B1E4B02732CF2D5633752BCB2DEE303631643046B2A22C7AB12128613059ADF1321F339B2CCAB1581D3A32BF29F832A22469AF38314B2D6B30C8B011B25C31992DDA31ABB25DAF0EA028B000315B32EF327E2844B3BDAD6D2B51ACD52E47AC9C32EE32ED334D2D6AB124AC45B0322F9DA5682EA52CE9AC6F28EAA88A294CB1BD1C19322430F8B0AD321EAE273386AAB833B4304AA56431CC3242B2C1297A31A1A610313E3258B25D305AB302316CB0FBACD32BE4B26AA099AD102D96A345B3E7ABFE28613091B0DDB0352FCDB053AEFFB3B5AB61B203297A321B2FABB22C3326B324AE7D30982F69309DAB01B3D5B33E25BDB346B13A31EDA8962D4BB213293533D129A529F0B0C9B1AA302AB3D7A369B28024D7B34C2DF80E43B1F5AD65AE2FAFFBABE5299AB00A2C98B28933CBB0CE2E7AB176B1B2A88FB07AACF6AE7AAC2FB2CD338330B7ADCF3121AF89B2202D81AD04324EAC83B2BF322F2BDB2C31A65CB2272D88114CB18F307EB3F7B076AB80B334B3CFAC08AADE31772F7033F82C48282BAAC0AE2BB34FB3CF2E10B190AE7A2FF2B0EA2D15A39A2A4AAFD5318BB278B33E3268B1AE331B2F2D2EEDA7052A1A2C86AFE331EB308723962CC5A7C8AD2BB226AEA9B308AD2F30C33352B3A6B29A32A6AD8B0D053116330F2EED2B2C9E741E752E86B3BFB36531D5B33430CA314E31E12C1C27642FC4300820C2B1FA302127D2305CB100AC24B15523CC32152ACD32E13181B1AE331C23B332322A77A9CB32EBB1BE1D7CA8C92197AC5A32B1A29C2EE42E4A33C12DFAB3A2B28FB3D8B3A8B2769B92332DB1BB2E4DAF333234316F2F0C3309B2CBB216B07C2A13334831002DAEA98BB0F53301B385B1B5303E32352C799C9BA72B2806B0E933FD3331AE8E319BABCEB17E291EAAA7326F2405AB5BB23C31573180289BA55CAD6B2BAD3346A9D7259FB3162CDBAE96AB3EB069337331E4AED9ABE02C052E88AF7F2E1729993053B02AB1702FFFA0F9AE47321FA758B191A86AAF87AD96B263320A33C0B20131AD2C7DAEB1AC7429CA2ACB32A53363238633BBB056189BB2AA2F622AD9B01BB25BAA0BAE85AEF8B219B1A432DFAF832E5C245EA83C2D0632FC2CF0267E324C25092BCD33CBB1D031B0AF93A2A1B047316FB217AF872920AEE126593313B333B139B2A633C42BC8B1F5B2EE315933D7B0182CF2ABBF307AB07731FD33D8307AA92F28E72E9DB074AFD3B3A7316FAFE03247AAE9AD13303AA66CB1E02673AFCAB10CB18E2D63257CAEB62D02AD2DB27F2D73ADBEACC031FB31D5B3DC322833C5B1FAB33FB23FACC1A1692CA22B332A3FB2B333E432CC2FFD2A78B0AD24B6B15A331BB3CF328833BFAF23B3A52D24B262B3D2B0A83104B167AE7DAEB031332E9630FAA9BBB0C42D752E9F327FB3DFB14031232C50310CACFA33412E31AEBBAF342C4E9EC1AF4AB0642DE62F9F33C0AEB9B00BB16BB1E733D3AF87AFDF315D3252B30EA7CF2CE5288CB072B2C6B1542D73AF46B3E333552FC6AC1B29B0AD46B164B3373163B309B2AD320AB15FADBB14E6B343B37DB2D3A8CAADF1312531C933ECB2A0AF73318C2D36B1FF3116B0993363B2263047A3EDB22430DFAD741CE3AC27AB18AC2F2F2BA57731772E0D966A2E62AD2AB245B17AB175B21F29B2A532B32730F530CC324021B0A4B530F0B2EA233C3189318B274FA5B82DCD2A4CA05632D4328BB033332DACE22A203390AF782F5DA887B0CBA3D732773023B03E33832AD4329C33A8AC6332BEA80D292A200C1BF7A455B3922557333F2D64B3F9292FA9B72C59B35929B8B18E28D1309A314AA91B3387A39BB07A2F8B2150B21631B633613018A9B6B2",
      torch_tensor_48_torch.float16: "0x02000000DB3243B0D2283DB3EF306D2A9E33C42FA4B3523277B2A6AF21305BB0322C9726892458B099319A28F12D7427F6AF04AE5331FDB288AD53B3C8B04D284AAB552D1932BB2A99336991B8332A29929E792C4FB28632523309B3C3B05332062CC9AD",
      torch_tensor_48_12_torch.float16: "0x02000000B7AC1693C1B3A3B13C28BA33BEB02131DB25E2AE7D0CAC2F9D2715330EAA58B13B3392AC13314731AB2991B2DBB3992FD32BA8300DB369A8E9323430A6324832DAAB73B1C5B06F2D5AAE10141B29F73076309130342184307EAF67AE11A9A5B02333E7A8A72CF69F019B44B0B3A428B3A7AF283281B344291929A8B3402A6E2FCB31FD294132D120192EB92CE6B106ABA2B13732A22FC9AEDBA9452CFAB23B1FA22F0228E3A52531F62E1DB3B5304FB27E30BD32E62568AD22B01BAFE6A9A2AEF133E7AEA52E6BB30E30CF32BCB115ACA02BA8B310B1912D8833C8ACAA98B9B3AEB3F532CA32E0AC54AE25A46D2FBBB36EB046ADF7AEC39ED631FD2A3DB3663371320A2DD52FFB2D8F32B2B3FBB010A816AA50B1ACB31CB2F8A8CA324E319D2CEAB070AE2A266AB3D8A1822A3C3333ACDA33D4248DB19033F03252B2A4B0A72FECB07131A2AFF7AC98ACA23369AD39AAD73079B1EF942EB262B34EAB1327D232ACB39BAC362C0B2EAD306FB2D3AB662B6AB20830A2B3FE30342D8BAC312DC732E331DA30A8B0992C0132A5294C31F6B09F313FA02DB326AC123397AD8BA967AE5AB08B29DA309127E5A3682300B237B0682265B2ED2FE12864191BA4C2324D33D02FF22FC2AF8A2E69B1EA2EAEB19A95CC3150311333752D362E4A2CD7313330B92C95ADBEAFE9ABA32F5BB05F2C0033C632E4B18F2C3B3144B31D31FCB0C9B1C8AE05AE9DAE9B2C332E382E863110B199B36BB266B052AF082FCAB1D9B1493017B1012A1AB21B2E0031BBB2712D32B014313233C0B2FC2D673146330B324B2A7C23982AC5B045AAE59B10B1ADA140A89AADEAACF8B3A033E32FC931CFB2D5B3F3319FA9FD28033017243DA0C130643275ACD4B263B0B8319125DA3299AD95B3F82CD1AEC8B0FD30732477A5CA33F83289B25BB3E9AF36B235B0663153B15633FE2C8F217929C12A262D82B2749C4F31F333C5A2B7B15A2F52B32133EB30352F5F28D13177AEACB26CB0F431FFAF61B2022BF8B06BA114B1C32A39A93928652F27B175AD56B1A932BBAD072E632BE5B3AEB11DAC22B23E300731848FD627372C522D30AA4CAEF2B019215332F5A7E232992D1EB0372E692E1FAF9CA9A6A6A62D3E320AAB34315030EFB2D9312FA12D323B32BFB3AAB249A7242D18A9B4B35A3093B0432FA73166ADD130412806AD2724C12D183097B0FB3191AFE4B2EBAE15B37B2C4F243CA26AB138303E2904ACAB29A52DCEB09CAC44AF1533EA2B0AB2A63115A9682424287AA79333EE2EE42AD1AD5D2BD3B188AD0E30E0B3719EE6AD1630FFB08A299DACB632C6A8D8B1F9ACA431202EDA2AFD302E2E1AA83DB0A8B3B22F3D321DAE31AF8429EAA524326F9CB69F70B3E22C1E138D2BE430CF2ECD0FEEA40AB03933A9322694FE33063399301D30562E9DA95C26823264A9FE2C2AAD4029A530FA30D42F9D2FAFAB49339F31933378B240AFA5B2AB251D3278B1302C1F9D73B307A184A7C3AFFEB0BB3091A658AA73AC17A86AACCBB0D42E929B27B304B087AA1AAE8D2B7C33C6B1839BF332AAB03EB2452CF799B39A0731D8B2C9B08D319EB14CA86E2F5EB034B2C7B0F4B1DBB23FA96DB3DEB0B9247333E333B0321627"
    }
  }
#-}
