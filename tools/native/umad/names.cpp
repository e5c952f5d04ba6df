// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// libibumad's names for classes, methods, attributes and statuses: those of IBA 13.4 and 14 to 16.
#include <endian.h>

#include <span>

#include "umad/umad.hpp"

namespace softib::umad {
namespace {

// Holds its text, so that loading the library relocates no pointers for it.
struct Name {
  std::uint16_t number;
  char text[38];
};

constexpr const char* kUnknown = "<unknown>";

constexpr Name kClasses[] = {{0x01, "Subn"},    {0x81, "Subn"}, {0x03, "SubnAdm"},
                             {0x04, "Perf"},    {0x05, "BM"},   {0x06, "DevMgt"},
                             {0x07, "ComMgt"},  {0x08, "SNMP"}, {0x10, "DevAdm"},
                             {0x11, "BootMgt"}, {0x12, "BIS"},  {0x21, "CongestionManagment"}};

constexpr Name kMethods[] = {{0x01, "Get"},     {0x02, "Set"},       {0x03, "Send"},
                             {0x05, "Trap"},    {0x06, "Report"},    {0x07, "TrapRepress"},
                             {0x81, "GetResp"}, {0x86, "ReportResp"}};

constexpr Name kSaMethods[] = {{0x12, "GetTable"},  {0x13, "GetTraceTable"}, {0x14, "GetMulti"},
                               {0x15, "Delete"},    {0x92, "GetTableResp"},  {0x94, "GetMultiResp"},
                               {0x95, "DeleteResp"}};

constexpr Name kAttributes[] = {{1, "Class Port Info"}, {2, "Notice"}, {3, "Inform Info"}};

constexpr Name kSmAttributes[] = {{0x10, "NodeDescription"},
                                  {0x11, "NodeInfo"},
                                  {0x12, "SwitchInfo"},
                                  {0x14, "GUIDInfo"},
                                  {0x15, "PortInfo"},
                                  {0x16, "P_KeyTable"},
                                  {0x17, "SLtoVLMappingTable"},
                                  {0x18, "VLArbitrationTable"},
                                  {0x19, "LinearForwardingTable"},
                                  {0x1a, "RandomForwardingTable"},
                                  {0x1b, "MulticastForwardingTable"},
                                  {0x1c, "LinkSpeedWidthPairsTable"},
                                  {0x1d, "VendorSpecificMadsTable"},
                                  {0x1e, "HierarchyInfo"},
                                  {0x20, "SMInfo"},
                                  {0x30, "VendorDiag"},
                                  {0x31, "LedInfo"},
                                  {0x32, "CableInfo"},
                                  {0x33, "PortInfoExtended"}};

constexpr Name kSaAttributes[] = {{0x11, "NodeRecord"},
                                  {0x12, "PortInfoRecord"},
                                  {0x13, "SLtoVLMappingTableRecord"},
                                  {0x14, "SwitchInfoRecord"},
                                  {0x15, "LinearForwardingTableRecord"},
                                  {0x16, "RandomForwardingTableRecord"},
                                  {0x17, "MulticastForwardingTableRecord"},
                                  {0x18, "SMInfoRecord"},
                                  {0x19, "LinkSpeedWidthPairsTableRecord"},
                                  {0x20, "LinkRecord"},
                                  {0x30, "GuidInfoRecord"},
                                  {0x31, "ServiceRecord"},
                                  {0x33, "P_KeyTableRecord"},
                                  {0x35, "PathRecord"},
                                  {0x36, "VLArbitrationTableRecord"},
                                  {0x38, "MCMemberRecord"},
                                  {0x39, "TraceRecord"},
                                  {0x3a, "MultiPathRecord"},
                                  {0x3b, "ServiceAssociationRecord"},
                                  {0x3c, "HierarchyInfoRecord"},
                                  {0x3d, "CableInfoRecord"},
                                  {0x3e, "PortInfoExtendedRecord"},
                                  {0xf3, "InformInfoRecord"}};

constexpr Name kCmAttributes[] = {{0x10, "ConnectRequest"},
                                  {0x11, "MsgRcptAck"},
                                  {0x12, "ConnectReject"},
                                  {0x13, "ConnectReply"},
                                  {0x14, "ReadyToUse"},
                                  {0x15, "DisconnectRequest"},
                                  {0x16, "DisconnectReply"},
                                  {0x17, "ServiceIDResReq"},
                                  {0x18, "ServiceIDResReqResp"},
                                  {0x19, "LoadAlternatePath"},
                                  {0x1a, "AlternatePathResponse"},
                                  {0x1b, "SuggestAlternatePath"},
                                  {0x1c, "SuggestPathResponse"}};

constexpr Name kStatuses[] = {{0x01, "Busy"},
                              {0x02, "Redirection required"},
                              {0x04, "Bad Version"},
                              {0x08, "Method not supported"},
                              {0x0c, "Method/Attribute combo not supported"},
                              {0x1c, "Invalid attribute/modifier field"}};

constexpr Name kSaStatuses[] = {{0, "Success"},
                                {1, "No Resources"},
                                {2, "Request Invalid"},
                                {3, "No Records"},
                                {4, "Too Many Records"},
                                {5, "Invalid GID"},
                                {6, "Insufficient Components"},
                                {7, "Request Denied"},
                                {8, "Priority Suggested"}};

const char* look_up(std::span<const Name> names, unsigned number, const char* otherwise) {
  for (const Name& name : names) {
    if (name.number == number) {
      return name.text;
    }
  }
  return otherwise;
}

}  // namespace

const char* umad_class_str(std::uint8_t mgmt_class) {
  if ((mgmt_class >= 0x09 && mgmt_class <= 0x0f) || mad::has_oui(MadClass{mgmt_class})) {
    return "Vendor";
  }
  return look_up(kClasses, mgmt_class,
                 mgmt_class >= 0x10 && mgmt_class <= 0x2f ? "Application" : kUnknown);
}

const char* umad_method_str(std::uint8_t mgmt_class, std::uint8_t method) {
  const char* common = look_up(kMethods, method, kUnknown);
  return MadClass{mgmt_class} == MadClass::kSubnAdm ? look_up(kSaMethods, method, common) : common;
}

const char* umad_attribute_str(std::uint8_t mgmt_class, std::uint16_t attribute) {
  const unsigned number = be16toh(attribute);
  const char* common = look_up(kAttributes, number, kUnknown);
  switch (MadClass{mgmt_class}) {
    case MadClass::kSubn:
    case MadClass::kSubnDirected:
      return look_up(kSmAttributes, number, common);
    case MadClass::kSubnAdm:
      return look_up(kSaAttributes, number, common);
    default:
      return MadClass{mgmt_class} == mad::kCm ? look_up(kCmAttributes, number, common) : common;
  }
}

// Each of the two lowest bits hides what is above it.
const char* umad_common_mad_status_str(std::uint16_t status) {
  const unsigned bits = be16toh(status) & 0x1f;
  return look_up(kStatuses, (bits & 3) != 0 ? bits & -bits : bits, "Success");
}

const char* umad_sa_mad_status_str(std::uint16_t status) {
  return look_up(kSaStatuses, be16toh(status) >> 8, "Undefined Error");
}

}  // namespace softib::umad
