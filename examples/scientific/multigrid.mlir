// The downward leg of a multigrid V-cycle for Poisson's equation: two sweeps of weighted Jacobi on a
// 129x129 grid, the residual, and its restriction to 65x65 by full weighting.
// %u is smoothed in place, and %coarse is only an output.
!fine = memref<129x129xf16>

memref.global "private" constant @full_weighting : memref<3x3xf16> =
    dense<[[0.0625, 0.125, 0.0625], [0.125, 0.25, 0.125], [0.0625, 0.125, 0.0625]]>

// r = f - A u at the interior points.
func.func private @residual(%u: !fine, %f: !fine, %r: !fine) {
  %four = arith.constant 4.0 : f16
  affine.for %i = 1 to 128 {
    affine.for %j = 1 to 128 {
      %centre = affine.load %u[%i, %j] : !fine
      %north = affine.load %u[%i - 1, %j] : !fine
      %south = affine.load %u[%i + 1, %j] : !fine
      %west = affine.load %u[%i, %j - 1] : !fine
      %east = affine.load %u[%i, %j + 1] : !fine
      %source = affine.load %f[%i, %j] : !fine
      %0 = arith.addf %source, %north : f16
      %1 = arith.addf %0, %south : f16
      %2 = arith.addf %1, %west : f16
      %3 = arith.addf %2, %east : f16
      %4 = arith.mulf %centre, %four : f16
      %5 = arith.subf %3, %4 : f16
      affine.store %5, %r[%i, %j] : !fine
    }
  }
  return
}

func.func @smooth_and_restrict(%u: !fine, %f: !fine, %coarse: memref<65x65xf16>) {
  %zero = arith.constant 0.0 : f16
  // The Jacobi weight of 0.8, divided by the diagonal element.
  %damping = arith.constant 0.2 : f16
  %r = memref.alloc() : !fine
  affine.for %sweep = 0 to 2 {
    func.call @residual(%u, %f, %r) : (!fine, !fine, !fine) -> ()
    affine.for %i = 1 to 128 {
      affine.for %j = 1 to 128 {
        %old = affine.load %u[%i, %j] : !fine
        %defect = affine.load %r[%i, %j] : !fine
        %step = arith.mulf %defect, %damping : f16
        %new = arith.addf %old, %step : f16
        affine.store %new, %u[%i, %j] : !fine
      }
    }
  }
  func.call @residual(%u, %f, %r) : (!fine, !fine, !fine) -> ()

  %weights = memref.get_global @full_weighting : memref<3x3xf16>
  linalg.fill ins(%zero : f16) outs(%coarse : memref<65x65xf16>)
  affine.for %i = 1 to 64 {
    affine.for %j = 1 to 64 {
      affine.for %di = 0 to 3 {
        affine.for %dj = 0 to 3 {
          %weight = affine.load %weights[%di, %dj] : memref<3x3xf16>
          %defect = affine.load %r[2 * %i + %di - 1, 2 * %j + %dj - 1] : !fine
          %sofar = affine.load %coarse[%i, %j] : memref<65x65xf16>
          %term = arith.mulf %weight, %defect : f16
          %sum = arith.addf %sofar, %term : f16
          affine.store %sum, %coarse[%i, %j] : memref<65x65xf16>
        }
      }
    }
  }
  memref.dealloc %r : !fine
  return
}
