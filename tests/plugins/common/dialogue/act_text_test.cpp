#include "dialogue/act_text.hpp"

#include <gmock/gmock.h>
#include <dialgym/error.hpp>
#include <dialgym/random.hpp>

namespace dialgym::dialogue {
namespace {

using testing::HasSubstr;

Vocabulary make_vocabulary() {
  return {
      "restaurant",
      {{"name", {"joe's", R"(the "a, b" (c\d))"}, false}, {"food", {"indian", "sea food"}, true}, {"phone", {}, false}},
      0};
}

std::string normalize_act(std::string_view text) {
  return format_act(parse_act(text, make_vocabulary()), make_vocabulary());
}

std::string get_error_message(std::string_view text) {
  try {
    normalize_act(text);
  } catch (const BadInput& error) {
    return error.what();
  }
  return "none";
}

TEST(ActText, RoundTripsCanonicalText) {
  for (const char* text :
       {"hello()", R"(inform(type="restaurant",food="sea food"))", R"(inform(="dontcare"))",
        R"(request(name="joe's",phone))", R"(inform(name=none, food="indian"))",
        R"(inform(name=none,name!="joe's",food="dontcare"))", R"x(inform(name="the \"a, b\" (c\\d)"))x"}) {
    EXPECT_EQ(normalize_act(text), text);
  }
}

TEST(ActText, ParsesRelaxedSyntax) {
  for (const char* text : {"inform(food=sea food)", " Inform ( FOOD = Sea Food ) \r\n", "inform(food='sea food',)",
                           R"(inform(food=" sea food "))"}) {
    EXPECT_EQ(normalize_act(text), R"(inform(food="sea food"))");
  }
  EXPECT_EQ(normalize_act("BYE"), "bye()");
  EXPECT_EQ(normalize_act("request( phone , food )"), "request(phone,food)");
  EXPECT_EQ(normalize_act("inform(name != joe's)"), R"(inform(name!="joe's"))");
}

TEST(ActText, ReportsTheCauseOfAnError) {
  std::string many = "request(";
  for (std::size_t item = 0; item <= max_act_items; ++item) many += "food,";
  const std::vector<std::pair<std::string, std::string>> errors{
      {"", "TYPE is one of"},
      {"tell(food=indian)", "TYPE is one of"},
      {"inform(food=indian", "does not end with ')'"},
      {"inform(fod=indian)", "unknown slot 'fod' (did you mean 'food'?); expected one of name, food, phone"},
      {"inform(food=thai)", "unknown value 'thai' of food; expected one of dontcare, indian, sea food"},
      {R"(inform(food="indian))", "quote is not closed"},
      {R"(inform(food="indian" phone))", "expected a comma before 'phone'"},
      {"inform(=indian)", "only the value dontcare"},
      {"inform(,)", "only the value dontcare"},
      {many + ")", "more than 4096 items"},
      {std::string(max_act_bytes + 1, 'a'), "the limit is"},
  };
  for (const auto& [text, cause] : errors) EXPECT_THAT(get_error_message(text), HasSubstr(cause));
}

TEST(ActText, RejectsOrRoundTripsAnyText) {
  const std::vector<std::string> pieces{"food", "name", "phone", "type", "indian", "none", "dontcare", "=", "=",
                                        "!=",   "!",    ",",     "\"",   "'",      "\\",   " ",        "(", ")"};
  const Vocabulary vocabulary = make_vocabulary();
  Random random(1);
  int parsed_count = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = "inform(";
    for (std::size_t remaining = random.below(6); remaining > 0; --remaining) {
      text += pieces[random.below(pieces.size())];
    }
    Act act;
    try {
      act = parse_act(text + ")", vocabulary);
    } catch (const BadInput&) {
      continue;
    }
    ++parsed_count;
    EXPECT_EQ(parse_act(format_act(act, vocabulary), vocabulary), act) << text;
  }
  EXPECT_GT(parsed_count, 500);
}

}  // namespace
}  // namespace dialgym::dialogue
