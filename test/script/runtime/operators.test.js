import { describe } from "mocha";
import { itEvaluates, table } from "../support.js";

describe("VB arithmetic", () => {
  itEvaluates(table`
    32767 + 1 => Long 32768
    40000 - 39999 => Long 1
    2147483647 + 1 => Double 2147483648
    0.5 + 0.5 => Double 1
    CLng(1) + 1 => Long 2
    CLng(2) * CDbl(2) => Double 4
    CLng(65536) * 65536 => Double 4294967296
    CByte(200) + CByte(100) => Integer 300
    CByte(1) + CByte(2) => Byte 3
    CSng(1.5) * 2 => Single 3
    CSng(1.5) + CLng(1) => Double 2.5
    CCur(0.1) + CCur(0.2) => Currency 0.3
    0 * -1 => Integer 0
    4 / 2 => Double 2
    1 / 3 => Double 0.333333333333333
    1 / 0 => error 11
    0 / 0 => error 6
    1E308 * 10 => error 6
    7.5 \ 2 => Long 4
    -7 Mod 3 => Integer -1
    40000 Mod 7 => Long 2
    5 Mod 0 => error 11
    2 ^ 10 => Double 1024
    (-8) ^ 0.5 => error 5
    -CInt(-32768) => Long 32768
    "1" + "2" => String 12
    "1" + 2 => Double 3
    "a" + 2 => error 13
    Empty + Empty => Integer 0
    True + True => Integer -2
    1 + Null => Null
    Null & "a" => String a
    Null & Null => Null
    Array() & "" => error 13
    Nothing & "" => error 91
    #1/31/2020# + 1.5 => Date 2/1/2020 12:00:00 PM
    #3/1/2020# - #2/1/2020# => Double 29
  `);
});

describe("VB logic and comparison", () => {
  itEvaluates(
    table`
    6 And 3 => Integer 2
    &HC00E0003 And &HFFFF& => Long 3
    Not 0 => Integer -1
    Not CByte(1) => Byte 254
    True Xor True => Boolean False
    "True" And True => Boolean True
    Null And False => Boolean False
    Null And True => Null
    Null Or True => Boolean True
    False Imp Null => Boolean True
    Null Imp False => Null
    Null = Null => Null
    Empty = 0 => Boolean True
    Empty = "" => Boolean True
    "B" < "a" => Boolean True
    text = 10 => Boolean True
    text > 9 => Boolean True
    number = "10" => Boolean True
    number < "9" => Boolean True
    text = number => Boolean False
    text > number => Boolean True
    "ten" = 10 => error 13
    CSng(0.1) = 0.1 => Boolean True
    Nothing Is Nothing => Boolean True
    Empty Is Nothing => error 424
  `,
    'text = "10" : number = 10',
  );
});
