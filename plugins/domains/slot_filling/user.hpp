// The agenda-based simulated user (Schatzmann et al. 2007), with the rules and quirks of PyDial's.
#pragma once

#include <cstdint>

#include <dialgym/random.hpp>

#include "slot_filling/act_rules.hpp"
#include "slot_filling/goal.hpp"

namespace dialgym::slot_filling {

// The user model's probabilities, named after PyDial's keys. A pair numbered 1 and 2 is one categorical distribution.
struct UserModelParameters {
  static UserModelParameters sample(bool unfriendly, Random& random);

  double inform_combination, affirm_combination, greeting, constraint_relax, tell_about_change;
  double add_slot_to_request, no_after_reqmore, yes_after_reqmore, deal_with_pending, no_slot_with_dontcare;
  double add_venue_name_to_request, inform_to_confirm, affirm_with_agenda_item, overrule_correction;
  double thank_ack_1, thank_ack_2, confirm_random_constraint, alternatives_after_venue_1, alternatives_after_venue_2;
  double new_request_response_1, new_request_response_2, correcting_act_1, correcting_act_2;
};

class User {
 public:
  enum class Status : std::uint8_t { cooperative, out_of_patience, gave_up };

  explicit User(const Domain& domain);

  void reset(const Goal& goal, const UserModelParameters& parameters);
  // Samples the goal, and then the parameters.
  void reset(const GoalGenerator& goals, bool unfriendly, Random& random);
  // Updates the state with a system act other than bye, and makes the reply.
  void respond(const Act& system, Random& random, ClaimBasis basis = ClaimBasis::tracker);

  const Act& last_act() const { return act_; }
  const Goal& goal() const { return goal_; }
  Status status() const { return status_; }
  // Whether both behave the same from here on, given the same parameters and random numbers.
  bool has_same_state(const User& other) const;

 private:
  struct AgendaItem {
    ActType type = ActType::null;
    Item item;

    bool operator==(const AgendaItem&) const = default;
  };
  enum class Branch : std::uint8_t { first, second, neither };

  static Branch sample_branch(double first, double second, Random& random);

  // user.cpp
  void handle_request(SlotId slot, Random& random);
  void handle_reqmore(Random& random);
  void handle_confirm(const Act& system, Random& random);
  void finish_reply(ActType system, Random& random);
  void purge_agenda(SlotId slot);
  void mark_used(Item item);
  Value offered_venue() const { return goal_.answer(domain_->vocabulary.name_slot); }

  // user_inform.cpp
  void handle_inform(const Act& system, ClaimBasis basis, Random& random);
  bool try_reject_claim(const Act& system, ClaimBasis basis);
  bool check_consistency(const Act& system, VenueMention mention, Random& random);
  bool has_conflict(Item item, VenueMention mention, bool detailed) const;
  Constraints find_unmentioned_constraints(const Act& system, VenueMention mention) const;
  void correct_conflict(Item item, const Constraints& unmentioned, Random& random);
  bool try_reject_offer(const Act& system, VenueMention mention, Random& random);
  Value pick_listed_venue(const Act& list, Random& random);
  void respond_to_offer(Value pick, Random& random);
  void change_goal(const Act& system, VenueMention mention, Random& random);
  Value sample_unused_value(SlotId slot, Random& random) const;

  const Domain* domain_;
  Goal goal_;
  UserModelParameters parameters_{};
  int initial_patience_ = 0;
  Status status_ = Status::cooperative;
  bool has_received_offer_ = false;
  // A stack, with an implicit bye at the bottom. An act that would be pushed and popped in one turn is written to
  // `act_` directly.
  SmallVector<AgendaItem, 8> agenda_;
  SmallVector<Item, 8> used_values_;
  Act act_;
  Act last_system_act_;
};

}  // namespace dialgym::slot_filling
