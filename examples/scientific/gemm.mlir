// C = alpha A B + beta C, with a tile size of 32 in each loop. No extent is a multiple of 32.
#first = affine_map<(tile) -> (tile)>
#end = affine_map<(tile)[size] -> (tile + 32, size)>

func.func @gemm(%alpha: f16, %a: memref<40x200xf16>, %b: memref<200x300xf16>,
                %beta: f16, %c: memref<40x300xf16>) {
  %rows = arith.constant 40 : index
  %terms = arith.constant 200 : index
  %columns = arith.constant 300 : index
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %old = affine.load %c[%i, %j] : memref<40x300xf16>
      %scaled = arith.mulf %old, %beta : f16
      affine.store %scaled, %c[%i, %j] : memref<40x300xf16>
    }
  }
  affine.for %ii = 0 to %rows step 32 {
    affine.for %kk = 0 to %terms step 32 {
      affine.for %jj = 0 to %columns step 32 {
        affine.for %i = #first(%ii) to min #end(%ii)[%rows] {
          affine.for %k = #first(%kk) to min #end(%kk)[%terms] {
            affine.for %j = #first(%jj) to min #end(%jj)[%columns] {
              %x = affine.load %a[%i, %k] : memref<40x200xf16>
              %y = affine.load %b[%k, %j] : memref<200x300xf16>
              %sofar = affine.load %c[%i, %j] : memref<40x300xf16>
              %factor = arith.mulf %alpha, %x : f16
              %term = arith.mulf %factor, %y : f16
              %sum = arith.addf %sofar, %term : f16
              affine.store %sum, %c[%i, %j] : memref<40x300xf16>
            }
          }
        }
      }
    }
  }
  return
}
