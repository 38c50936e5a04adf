#pragma once

#include "qfarm/kernel/engine/transaction_list.hpp"
#include "qfarm/kernel/measure/visit_ledger.hpp"
#include "qfarm/kernel/network/elements/device.hpp"

namespace qfarm {

/// A device that serves in order of arrival, and whose requests all stay until they are done. It
/// gives the same numbers as a ChannelStation, with less work.
class FifoStation final : public Element {
 public:
  FifoStation(Simulation& simulation, const DeviceSpec& spec, Wiring& wiring);

  Element* accept(Transaction& request) override;
  void open_window() override;
  void count_unfinished(const Transaction& request, double sign) override;
  void report(Report& report) override;

 private:
  void serve(Transaction& request);
  void finish(Transaction& request);

  std::int64_t free_;
  TransactionList queue_;
  Element* to_;
  SamplersByType service_;
  VisitLedger ledger_;
  std::int64_t channels_;
};

}  // namespace qfarm
