// A temporary data directory, with domains in PyDial's format.
#pragma once

#include <filesystem>
#include <string>

#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {

class DomainDirectory {
 public:
  DomainDirectory();
  DomainDirectory(const DomainDirectory&) = delete;
  DomainDirectory& operator=(const DomainDirectory&) = delete;
  ~DomainDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path rules(const std::string& name) const { return path_ / (name + "-rules.json"); }
  std::filesystem::path database(const std::string& name) const { return path_ / (name + "-dbase.db"); }

  void write(const std::string& name, const DomainData& data) const;
  void execute(const std::string& name, const std::string& sql) const;

 private:
  std::filesystem::path path_;
};

}  // namespace dialgym::slot_filling
