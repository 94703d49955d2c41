// The board's pins as two vectors, laid out as in pins.rs, and models of the ECP5's cells.

module top(input [5:0][15:0] in, output [15:0][15:0] out);
    wire [15:0] dq, dq_tristate = board.system.dq.tristate;
    wire [7:0] data, data_tristate;
    assign dq = dq_tristate != 0 ? in[1] : 16'bz;
    assign out[7] = dq, out[14] = dq_tristate;
`ifdef FIFO
    assign data_tristate = board.data_pins.tristate;
    assign data = data_tristate != 0 ? in[3][7:0] : 8'bz;
    assign out[9] = data, out[15] = data_tristate;
`endif
    board board(
        .oscillator(in[0][0]),
        .sdram$clk(out[0][0]), .sdram$cke(out[1][0]), .sdram$cs_n(out[2][0]),
        .sdram$command(out[3][2:0]), .sdram$ba(out[4][1:0]), .sdram$a(out[5][12:0]),
        .sdram$dqm(out[6][1:0]), .sdram$dq(dq),
`ifdef FIFO
        .data(data), .rxf_n(in[4][0]), .txe_n(in[5][0]),
        .rd_n(out[10][0]), .wr_n(out[11][0]), .siwu_n(out[12][0]),
`else
        .rx(in[2][0]), .tx(out[8][0]),
`endif
        .led(out[13][0])
    );
endmodule

module TRELLIS_FF #(parameter GSR = "", CEMUX = "", CLKMUX = "", REGSET = "")
    (input CLK, LSR, DI, output reg Q);
    initial Q = REGSET == "SET";
    if (CLKMUX == "INV") always @(negedge CLK) Q <= DI;
    else always @(posedge CLK) Q <= DI;
endmodule

module BB(inout B, input I, T, output O);
    assign B = T ? 1'bz : I;
    assign O = B;
endmodule

// Valid only for constant D0 and D1.
module ODDRX1F(input SCLK, RST, D0, D1, output Q);
    assign Q = SCLK ? D0 : D1;
endmodule

module EHXPLLL
    #(parameter CLKI_DIV = 0, CLKFB_DIV = 0, CLKOP_DIV = 0, CLKOP_CPHASE = 0, CLKOP_ENABLE = "", FEEDBK_PATH = "")
    (input CLKI, CLKFB, RST, STDBY, output CLKOP, LOCK);
    assign CLKOP = CLKI, LOCK = 1;
endmodule

module DCCA(input CLKI, CE, output CLKO);
    assign CLKO = CLKI & CE;
endmodule
