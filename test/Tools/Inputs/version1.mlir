// Nereid block IR, version 1
// As the first release printed it. Every later one must run this file as it is: never edit it.
module {
  func.func @all_ops(%arg0: !nereid.ptr<f32> {nereid.divisibility = 16 : i32, nereid.name = "x"}, %arg1: !nereid.ptr<f32> {nereid.divisibility = 16 : i32, nereid.name = "out"}, %arg2: !nereid.ptr<i64> {nereid.divisibility = 16 : i32, nereid.name = "counts"}, %arg3: i32 {nereid.name = "n"}) attributes {nereid.disjoint, nereid.overlaps} {
    %cst = arith.constant dense<3> : tensor<8xi32>
    %cst_0 = arith.constant dense<2.000000e+00> : tensor<8xf32>
    %cst_1 = arith.constant 2.000000e+02 : f32
    %c1_i32 = arith.constant 1 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst_2 = arith.constant dense<7> : tensor<8xi32>
    %cst_3 = arith.constant dense<1.000000e+00> : tensor<8xf32>
    %0 = nereid.arange : tensor<8xi32>
    %1 = nereid.program_id 0
    %2 = arith.muli %arg3, %1 : i32
    %3 = nereid.hint %2 {divisibility = array<i64: 8>} : i32
    %4 = nereid.addptr %arg0, %3 : !nereid.ptr<f32>, i32
    %5 = nereid.splat %4 : tensor<8x!nereid.ptr<f32>>
    %6 = nereid.addptr %5, %0 : tensor<8x!nereid.ptr<f32>>, tensor<8xi32>
    %7 = nereid.splat %arg3 : tensor<8xi32>
    %8 = arith.cmpi slt, %0, %7 : tensor<8xi32>
    %9 = nereid.load %6 if %8 else %cst_3 evict last : tensor<8x!nereid.ptr<f32>>
    %10 = nereid.num_programs 0
    %11 = arith.cmpi sgt, %arg3, %10 : i32
    nereid.assert %11, "too few" : i1
    %12 = nereid.reshape %9 : tensor<8xf32> to tensor<2x4xf32>
    %13 = nereid.transpose %12 [1, 0] : tensor<2x4xf32> to tensor<4x2xf32>
    %first, %second = nereid.split %13 : tensor<4x2xf32> to tensor<4xf32>
    %14 = nereid.join %second, %first : tensor<4xf32> to tensor<4x2xf32>
    %15 = nereid.reshape %14 : tensor<4x2xf32> to tensor<8xf32>
    %16 = arith.subi %cst_2, %0 : tensor<8xi32>
    %17 = nereid.gather %15[%16] axis 0 : tensor<8xf32>, tensor<8xi32> to tensor<8xf32>
    %18 = scf.for %arg4 = %c0_i32 to %arg3 step %c1_i32 iter_args(%arg5 = %17) -> (tensor<8xf32>)  : i32 {
      %40 = arith.addf %arg5, %cst_3 fastmath<contract> : tensor<8xf32>
      scf.yield %40 : tensor<8xf32>
    }
    %19 = scf.while (%arg4 = %18) : (tensor<8xf32>) -> tensor<8xf32> {
      %40 = nereid.reduce %arg4 axis 0 : tensor<8xf32> -> f32 {
      ^bb0(%arg5: f32, %arg6: f32):
        %42 = arith.addf %arg5, %arg6 fastmath<contract> : f32
        nereid.yield %42 : f32
      }
      %41 = arith.cmpf olt, %40, %cst_1 : f32
      scf.condition(%41) %arg4 : tensor<8xf32>
    } do {
    ^bb0(%arg4: tensor<8xf32>):
      %40 = arith.mulf %arg4, %cst_0 fastmath<contract> : tensor<8xf32>
      scf.yield %40 : tensor<8xf32>
    }
    %20 = arith.cmpi slt, %arg3, %c0_i32 : i32
    scf.if %20 {
      nereid.print "never: " %arg3 : i32
    }
    %21 = nereid.scan %19 axis 0 : tensor<8xf32> -> tensor<8xf32> {
    ^bb0(%arg4: f32, %arg5: f32):
      %40 = arith.addf %arg4, %arg5 fastmath<contract> : f32
      nereid.yield %40 : f32
    }
    %22 = nereid.reshape %19 : tensor<8xf32> to tensor<8x1xf32>
    %23 = nereid.reshape %19 : tensor<8xf32> to tensor<1x8xf32>
    %24 = nereid.broadcast %22 : tensor<8x1xf32> to tensor<8x8xf32>
    %25 = nereid.broadcast %23 : tensor<1x8xf32> to tensor<8x8xf32>
    %26 = arith.mulf %24, %25 fastmath<contract> : tensor<8x8xf32>
    %27 = math.sqrt %26 fastmath<afn> : tensor<8x8xf32>
    %28 = nereid.reduce %27 axis 1 : tensor<8x8xf32> -> tensor<8xf32> {
    ^bb0(%arg4: f32, %arg5: f32):
      %40 = arith.addf %arg4, %arg5 fastmath<contract> : f32
      nereid.yield %40 : f32
    }
    %29 = arith.addf %21, %28 fastmath<contract> : tensor<8xf32>
    %30 = nereid.libdevice "__nv_tanhf"(%19) : (tensor<8xf32>) -> tensor<8xf32>
    %31 = arith.addf %29, %30 fastmath<contract> : tensor<8xf32>
    %32 = nereid.splat %arg1 : tensor<8x!nereid.ptr<f32>>
    %33 = nereid.addptr %32, %0 : tensor<8x!nereid.ptr<f32>>, tensor<8xi32>
    nereid.store %33, %31 : tensor<8x!nereid.ptr<f32>>
    nereid.barrier
    %34 = nereid.pointer_cast %arg2 : !nereid.ptr<i64> to !nereid.ptr<i32>
    %35 = nereid.splat %34 : tensor<8x!nereid.ptr<i32>>
    %36 = nereid.addptr %35, %0 : tensor<8x!nereid.ptr<i32>>, tensor<8xi32>
    %37 = arith.divsi %0, %cst : tensor<8xi32>
    %38 = nereid.histogram %37 : tensor<8xi32> to tensor<8xi32>
    %39 = nereid.atomic add acq_rel device %36, %38 : tensor<8x!nereid.ptr<i32>>
    return
  }
}
