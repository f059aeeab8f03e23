#include "core/table.hpp"

#include <random>

#include "test/support/testing.hpp"

namespace weft {
namespace {

Table table(const std::string& text) {
  return {text, "t.csv", {"size", "time_s"}};
}

double first_time(const std::string& text) {
  return table(text).cell(0, "time_s").number(0);
}

TEST_CASE("a table reads the same however it was saved") {
  const std::string text =
      GENERATE("size,time_s\n8,0.25\n16,1.5\n",                          //
               "size\ttime_s\n8\t0.25\n16\t1.5",                         //
               "sep=;\nsize;time_s\n8;0,25\n16;1,5\n",                   //
               "Time s , SIZE \n 0.25 , 8.0 \n15e-1,+16\u00a0\n",        //
               "\"size\",\"time_s\"\n\"8\",\"0,25\"\n\"16\",\"1,5\"\n",  //
               "Run of 3 May, by size\n\n# notes\nsize,time_s,,\n8,0.25,,\n,,,\n#9,9\n16,1.5\n\n");
  CAPTURE(text);
  const Table t = table(text);
  REQUIRE(t.rows() == 2);
  CHECK(t.cell(0, "size").integer(0) == 8);
  CHECK(t.cell(0, "time_s").number(0) == 0.25);
  CHECK(t.cell(1, t.column("size")).long_integer(0) == 16);
  CHECK(t.cell(1, t.column("time_s")).number(0) == 1.5);
}

TEST_CASE("lines are counted through quoted line ends") {
  const Table t = table("title\nsize,note\n1,\"a \"\"b\"\",\nc\"\n\nx,d\n");
  CHECK(t.cell(0, "note").text() == "a \"b\",\nc");
  CHECK(t.line(0) == 3);
  CHECK_THROWS_WITH(t.cell(1, "size").integer(0),
                    "t.csv:6: size: expected a whole number, found 'x'");
}

TEST_CASE("a spreadsheet's error in the first cell is no comment") {
  CHECK_THROWS_WITH(first_time("time_s,size\n#DIV/0!,8\n"), says("found '#DIV/0!'"));
}

TEST_CASE("optional columns and empty cells give nothing") {
  const Table t = table("size,time_s\n8,\n");
  CHECK_FALSE(t.optional_column("grade").present());
  CHECK_FALSE(t.cell(0, "grade").optional_integer(0));
  CHECK_FALSE(t.cell(0, "time_s").optional_number(0));
  CHECK(t.cell(0, "size").optional_integer(0) == 8);
  CHECK_THROWS_WITH(t.cell(0, "time_s").number(0),
                    says("time_s: expected a number, found nothing"));
  CHECK_THROWS_WITH(t.column("grade"), says("t.csv:1: the column 'grade' is required"));
}

TEST_CASE("a mark that could group thousands is never guessed at") {
  CHECK_THROWS_WITH(first_time("size;time_s\n8;1,024\n"), says("'1,024' is ambiguous"));
  CHECK_THROWS_WITH(first_time("size,time_s\n8,\"1,024\"\n"), says("ambiguous"));
  CHECK(first_time("size;time_s\n8;1,024\n8;2,5\n") == 1.024);  // 2,5 shows that it is decimal
  CHECK(first_time("size;time_s\n8;1.024\n") == 1.024);
  CHECK_THROWS_WITH(table("size;time_s\n1.000;2,5\n").cell(0, "size").integer(0),
                    says("ambiguous"));
  CHECK_THROWS_WITH(table("size;time_s\n50.000;2\n").cell(0, "size").integer(0), says("ambiguous"));
  CHECK_THROWS_WITH(first_time("size;time_s\n8;1.024,5\n"), says("expected a number"));
}

TEST_CASE("typed cells check their range") {
  const Table t = table("size,time_s,on\n9007199254740993,nan,YES\n2.5,-1,2\n1e30,0,0\n");
  CHECK(t.cell(0, "size").long_integer(0) == 9'007'199'254'740'993);  // 2^53 + 1: not a double
  CHECK(t.cell(0, "on").boolean());
  CHECK_FALSE(t.cell(2, "on").boolean());
  CHECK(table("size,time_s,on\n1,1,1.0\n").cell(0, "on").boolean());
  CHECK_THROWS_WITH(t.cell(0, "size").integer(0), says("too large"));
  CHECK_THROWS_WITH(t.cell(0, "time_s").number(0), says("found 'nan'"));
  CHECK_THROWS_WITH(t.cell(1, "size").integer(0), says("whole number"));
  CHECK_THROWS_WITH(t.cell(1, "time_s").number(0), says("too small"));
  CHECK_THROWS_WITH(t.cell(1, "on").boolean(), says("t.csv:3: on: unknown value '2'"));
  CHECK_THROWS_WITH(t.cell(2, "size").long_integer(0), says("too large"));
}

TEST_CASE("a damaged table is refused with its line") {
  CHECK_THROWS_WITH(table(""), says("is empty"));
  CHECK_THROWS_WITH(table("8,0.25\n"), says("has no header"));
  CHECK_THROWS_WITH(table("8,0.25\nsize,time_s\n"), says("t.csv:1: this looks like data"));
  CHECK_THROWS_WITH(table("size,time_s\n8,1\n16"), says("t.csv:3: this row has 1 cell"));
  CHECK_THROWS_WITH(table("size,time_s\n8,0,25\n"), says("t.csv:2: this row has 3 cells"));
  CHECK_THROWS_WITH(table("size,time_s\n8,\"1\n16,2\n"), says("t.csv:2: a quote opens"));
  CHECK_THROWS_WITH(table("size,time_s\n8,\"1\"0\n"), says("follows a closing quote"));
  CHECK_THROWS_WITH(table("size,Size\n").column("size"), says("two columns are named 'size'"));
}

TEST_CASE("written text is never a formula, and numbers stay numbers") {
  const std::vector<std::string> cells{"=1+1", " @x", "-1.5", "-a,b", "say \"hi\"", ""};
  CHECK(csv_row(cells) == "'=1+1,' @x,-1.5,\"'-a,b\",\"say \"\"hi\"\"\",\n");
}

TEST_CASE("any written cell reads back") {
  std::mt19937 random(1);
  const std::string letters = "ab1,;\"\n\t #|";
  std::vector<std::vector<std::string>> rows(300);
  std::string text = "size,time_s\n";
  for (auto& row : rows) {
    for (int column = 0; column < 2; ++column) {
      std::string cell(1, "a#\""[random() % 3]);  // blanks at the ends would be dropped
      for (auto n = random() % 6; n > 0; --n) cell += letters[random() % letters.size()];
      row.push_back(cell + "z");
    }
    text += csv_row(row);
  }
  const Table t = table(text);
  REQUIRE(t.rows() == rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    REQUIRE(t.cell(i, "size").text() == rows[i][0]);
    REQUIRE(t.cell(i, "time_s").text() == rows[i][1]);
  }
}

}  // namespace
}  // namespace weft
