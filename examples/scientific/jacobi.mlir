// Four Jacobi sweeps for Poisson's equation on a 130x130 grid whose edges are fixed.
// %f holds the right-hand side times the squared spacing. %u is updated in place.
func.func @jacobi(%u: memref<130x130xf16>, %f: memref<130x130xf16>) {
  %quarter = arith.constant 0.25 : f16
  %next = memref.alloc() : memref<130x130xf16>
  affine.for %sweep = 0 to 4 {
    affine.for %i = 1 to 129 {
      affine.for %j = 1 to 129 {
        %north = affine.load %u[%i - 1, %j] : memref<130x130xf16>
        %south = affine.load %u[%i + 1, %j] : memref<130x130xf16>
        %west = affine.load %u[%i, %j - 1] : memref<130x130xf16>
        %east = affine.load %u[%i, %j + 1] : memref<130x130xf16>
        %source = affine.load %f[%i, %j] : memref<130x130xf16>
        %0 = arith.addf %north, %south : f16
        %1 = arith.addf %0, %west : f16
        %2 = arith.addf %1, %east : f16
        %3 = arith.addf %2, %source : f16
        %mean = arith.mulf %3, %quarter : f16
        affine.store %mean, %next[%i, %j] : memref<130x130xf16>
      }
    }
    affine.for %i = 1 to 129 {
      affine.for %j = 1 to 129 {
        %value = affine.load %next[%i, %j] : memref<130x130xf16>
        affine.store %value, %u[%i, %j] : memref<130x130xf16>
      }
    }
  }
  memref.dealloc %next : memref<130x130xf16>
  return
}
