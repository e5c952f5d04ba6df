# SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause
# After a change, run tools/netlink/generate.py. In a request, a nest may hold only the subset
# that is named after the nest with "-request", if there is one.
name: softib
protocol: genetlink-legacy
version: 1
uapi-header: rdma/softib_netlink.h
doc: >-
  The generic netlink protocol that controls softib's fabric. Numbers are in the host's byte order,
  GUIDs too. Nodes have an index, which counts from 0 in the order they were added; when one is
  removed, the last takes its index. Ports count from 1, and port 0 is a switch's own. A refusal
  carries its cause as extended ACK text and changes nothing. Only the *_GET commands work without
  CAP_NET_ADMIN. An attribute that the header marks "out" is in no request.

definitions:
  - {name: probability-one, type: const, value: 1000000000,
     doc: Probabilities are in parts per billion.}
  - {name: pad, type: const, value: 1,
     doc: "In each set of attributes, 1 is the padding before a 64-bit value."}
  - name: speed
    type: enum
    doc: The speed of one lane.
    value-start: 1
    entries: [sdr, ddr, qdr, fdr10, fdr, edr, hdr, ndr]
  - name: pull
    type: flags
    entries:
      - {name: cable, doc: by itself}
      - {name: node, doc: by a drain of the port's node}
      - {name: peer, doc: by one of the node at the other end}
  - name: counter-op
    type: enum
    entries:
      - {name: set, doc: and stop any steady growth}
      - {name: add}
      - {name: rate, doc: add the value each second}
  - name: edit-op
    type: enum
    value-start: 1
    entries:
      - {name: add-node}
      - {name: change-node, doc: all but its type and its ports}
      - {name: remove-node, doc: with its cables and its device}
      - {name: address-port, doc: LID and LMC are only for a new node}
      - {name: connect}
      - {name: disconnect}

attribute-sets:
  - name: main
    name-prefix: softib-nl-a-
    enum-name: softib-nl-attr
    attributes:
      - {name: pad, type: pad}
      - {name: generation, type: u32, doc: changes with each commit or update}
      - {name: node-count, type: u32}
      - {name: defaults, type: nest, nested-attributes: defaults}
      - {name: node, type: nest, nested-attributes: node, multi-attr: true}
      - {name: port, type: nest, nested-attributes: port, multi-attr: true}
      - {name: cable, type: nest, nested-attributes: port, multi-attr: true}
      - {name: attach, type: u32, multi-attr: true, doc: a node's index}
      - {name: node-guid, type: u64, multi-attr: true}
      - {name: port-num, type: u8}
      - {name: device, type: string, multi-attr: true}
      - {name: plugged, type: u8, checks: {max: 1}}
      - {name: fault, type: nest, nested-attributes: fault}
      - {name: counter, type: nest, nested-attributes: counter, multi-attr: true}
      - {name: capture, type: nest, nested-attributes: capture}
      - {name: ping, type: nest, nested-attributes: ping}
      - {name: remote, type: nest, nested-attributes: remote}
      - {name: incident, type: nest, nested-attributes: incident}
      - {name: routes, type: nest, nested-attributes: routes}
      - {name: edit, type: nest, nested-attributes: edit, multi-attr: true}
      - {name: more, type: flag}
      - {name: dry-run, type: flag}
      - {name: drain, type: flag}
      - {name: search, type: nest, nested-attributes: search}
      - {name: event, type: nest, nested-attributes: event}
      - {name: event-count, type: u64, doc: the last SERIAL of the first group}
      - {name: incident-count, type: u64, doc: and of the second}
      - {name: table, type: nest, nested-attributes: table}
      - {name: function, type: nest, nested-attributes: function}
      - {name: host-fault, type: nest, nested-attributes: host-fault}
      - {name: clock, type: nest, nested-attributes: clock}
      - {name: traffic, type: nest, nested-attributes: traffic}
      - {name: flow, type: nest, nested-attributes: flow, multi-attr: true}
      - {name: hop, type: nest, nested-attributes: hop, multi-attr: true}
  - name: defaults
    doc: What a topology doesn't say. Each is optional.
    attributes:
      - {name: pad, type: pad}
      - {name: mtu, type: u16, doc: bytes}
      - {name: data-vls, type: u8}
      - {name: lft-size, type: u32, doc: LIDs}
      - {name: mft-size, type: u32, doc: LIDs}
      - {name: switch-pkeys, type: u16}
      - {name: width, type: u8, doc: lanes}
      - {name: speed, type: u8, enum: speed}
      - {name: pci, type: flag, doc: attached CAs are PCI functions}
      - {name: pci-ids, type: flag, doc: with their nodes' own ids}
      - {name: vfs, type: u8, doc: the most virtual functions of each}
      - {name: strict-seed, type: u64, doc: "adapters are strict, and choose by this"}
      - {name: timed, type: flag, doc: "links have rates, credits and latencies"}
      - {name: slowdown, type: u32, doc: that always holds}
      - {name: credits, type: u32, doc: of each lane}
      - {name: cable-ns, type: u32}
      - {name: switch-ns, type: u32}
  - name: node
    doc: A load needs GUID, TYPE and PORT_COUNT.
    attributes:
      - {name: pad, type: pad}
      - {name: guid, type: u64}
      - {name: type, type: u8, doc: "NodeInfo:NodeType"}
      - {name: port-count, type: u8}
      - {name: description, type: binary, checks: {max-len: 64}}
      - {name: sys-image-guid, type: u64}
      - {name: vendor-id, type: u32}
      - {name: device-id, type: u16}
      - {name: revision, type: u32}
      - {name: enhanced-port0, type: flag}
      - {name: index, type: u32}
      - {name: device, type: string, doc: if it is attached}
      - {name: function, type: nest, nested-attributes: function}
      - {name: adapter-guid, type: u64, doc: of the CA whose vSwitch or VF it is}
  - name: port
    doc: >-
      In a load, a PORT gives the addresses of a CA's or router's port or of a switch's port 0, and
      a CABLE joins a port to its peer. A dump has both in one.
    attributes:
      - {name: pad, type: pad}
      - {name: node, type: u32, doc: a node's index}
      - {name: num, type: u8}
      - {name: guid, type: u64}
      - {name: lid, type: u16}
      - {name: lmc, type: u8}
      - {name: peer-node, type: u32, doc: a node's index}
      - {name: peer-num, type: u8}
      - {name: width, type: u8, doc: lanes}
      - {name: speed, type: u8, enum: speed}
      - {name: state, type: u8, doc: "PortInfo:PortState"}
      - {name: phys-state, type: u8, doc: "PortInfo:PortPhysicalState"}
      - {name: sm-lid, type: u16, doc: beside LID}
      - {name: active-width, type: u8, doc: while the link is up}
      - {name: active-speed, type: u8, doc: likewise}
      - {name: pulled, type: flag}
      - {name: fault, type: nest, nested-attributes: fault}
      - {name: remote, type: nest, nested-attributes: remote, doc: no PEER then}
      - {name: peer-guid, type: u64, doc: of the peer's node}
      - {name: pulled-by, type: u8, enum: pull, doc: beside PULLED}
      - {name: growing, type: flag, doc: a counter has a RATE}
      - {name: is-sm, type: flag, doc: a subnet manager runs here}
      - {name: wait-ns, type: u64, doc: in the CLOCK's window}
      - {name: crowded-ns, type: u64, doc: "likewise, it sent with a queue behind"}
  - name: fault
    doc: Each is optional, and holds in both directions.
    attributes:
      - {name: pad, type: pad}
      - {name: loss, type: u32, doc: a probability}
      - {name: corrupt, type: u32, doc: a probability}
      - {name: delay-ns, type: u64}
      - {name: seed, type: u64}
      - {name: flap-period-ns, type: u64, doc: the link goes down once in each}
      - {name: flap-down-ns, type: u64, doc: for so long}
      - {name: flap-random, type: flag, doc: SEED varies those times}
      - {name: width, type: u8, doc: the most lanes that it trains to}
      - {name: speed, type: u8, enum: speed, doc: likewise}
  - name: counter
    attributes:
      - {name: pad, type: pad}
      - {name: name, type: string, checks: {max-len: 63}, doc: perfquery's or hw_counters'}
      - {name: value, type: u64}
      - {name: op, type: u8, enum: counter-op, doc: optional}
      - {name: rate, type: u64, doc: "its growth each second, if it has any"}
  - name: capture
    attributes:
      - {name: pad, type: pad}
      - {name: bytes, type: binary, doc: from the LRH through the VCRC}
      - {name: time-ns, type: u64, doc: "CLOCK_REALTIME, or virtual time"}
      - {name: outbound, type: flag, doc: the port sent it}
      - {name: lost, type: u64, doc: packets not delivered so far}
  - name: ping
    doc: >-
      A request needs only TO_GUID. With DLID instead, nothing is pinged, and the result has the SL
      that the SA gives the path to that LID, or that multicast group.
    attributes:
      - {name: pad, type: pad}
      - {name: to-guid, type: u64}
      - {name: to-port-num, type: u8}
      - {name: timeout-ms, type: u32, doc: for each attempt}
      - {name: attempts, type: u32, doc: "the most; in a result, those made"}
      - {name: errno, type: u32, doc: of a failure}
      - {name: error-text, type: string, doc: of a failure}
      - {name: round-trip-ns, type: u64, doc: of a success}
      - {name: slid, type: u16, doc: this and the rest are the SA's PathRecord}
      - {name: dlid, type: u16}
      - {name: pkey, type: u16}
      - {name: sl, type: u8}
      - {name: mtu, type: u16, doc: bytes}
      - {name: rate, type: u8, doc: "PathRecord:Rate"}
  - name: remote
    doc: A cable to another machine. Addresses alone are in network byte order.
    attributes:
      - {name: pad, type: pad}
      - {name: listen-address, type: binary, doc: "4 or 16 bytes"}
      - {name: listen-port, type: u16}
      - {name: peer-address, type: binary, doc: of the same family}
      - {name: peer-port, type: u16}
      - {name: ifindex, type: u32, doc: for link-local addresses; optional}
      - {name: version, type: u8, doc: of this end's framing}
      - {name: peer-version, type: u8, doc: unless the peer is silent}
  - name: incident
    doc: Packets that were dropped alike, a QP that failed, a program's mistake or a deadlock.
    attributes:
      - {name: pad, type: pad}
      - {name: node-guid, type: u64}
      - {name: port-num, type: u8}
      - {name: reason, type: string, doc: a name that never changes}
      - {name: count, type: u64, doc: packets or failures}
      - {name: text, type: string, doc: the cause in words}
      - {name: age-ns, type: u64, doc: of the last}
      - {name: failed-qpn, type: u32, doc: of a failure}
      - {name: mistaken-qpn, type: u32, doc: of a mistake}
      - {name: pid, type: u32, doc: "of that QP's maker, or 0 for the kernel"}
      - {name: process, type: string, doc: its name}
      - {name: wr-id, type: u64, doc: of the request at fault}
      - {name: next-guid, type: u64, doc: "of a deadlock, the node that it waits for"}
      - {name: next-port-num, type: u8}
  - name: routes
    doc: A part of a check of routes. The first fault ends the check.
    attributes:
      - {name: pad, type: pad}
      - {name: next, type: u32, doc: where the check goes on}
      - {name: fault, type: string}
      - {name: absent, type: flag, doc: "that route is missing, not wrong"}
      - {name: alone, type: flag, doc: "check only whether that port, or switch, is cut off"}
      - {name: no-cable, type: flag, doc: "it is, by its cables"}
  - name: edit
    doc: A step of an update. Each needs OP, and a NODE with a GUID.
    attributes:
      - {name: pad, type: pad}
      - {name: op, type: u8, enum: edit-op}
      - {name: node, type: nest, nested-attributes: node}
      - {name: port-num, type: u8}
      - {name: port-guid, type: u64}
      - {name: lid, type: u16}
      - {name: lmc, type: u8}
      - {name: peer-guid, type: u64, doc: of a node}
      - {name: peer-num, type: u8}
      - {name: width, type: u8, doc: lanes; optional}
      - {name: speed, type: u8, enum: speed, doc: optional}
  - name: search
    doc: A node is found if it matches any of these.
    attributes:
      - {name: pad, type: pad}
      - {name: text, type: string, doc: "whole words of its description, or the name of its device"}
      - {name: guid, type: u64, doc: of the node or a port}
      - {name: lid, type: u16, doc: that a port answers to}
  - name: event
    doc: Something that has happened. A gap in SERIAL is what a reader has lost.
    attributes:
      - {name: pad, type: pad}
      - {name: serial, type: u64, doc: "from 1 in each group, in order"}
      - {name: time-ns, type: u64, doc: CLOCK_REALTIME}
      - {name: name, type: string, doc: that never changes}
      - {name: node-guid, type: u64, doc: unless it is of the whole fabric}
      - {name: description, type: binary, doc: that node's}
      - {name: port-num, type: u8, doc: or 0 for the whole node}
      - {name: value, type: u64, doc: for some names}
      - {name: text, type: string, doc: in words}
  - name: table
    doc: What a node goes by when it forwards data. It has either PORT_NUM or LID.
    attributes:
      - {name: pad, type: pad}
      - {name: node, type: u32, doc: a node's index}
      - {name: port-num, type: u8}
      - {name: data-lanes, type: u8, doc: that are operational}
      - {name: enforcement, type: u8, doc: "of partitions: 8 inbound, 4 outbound"}
      - {name: pkeys, type: binary, doc: a u16 for each valid one}
      - {name: vl-maps, type: binary,
         doc: "a u64 for each input port, or one for all, with SL 0 in its top nibble"}
      - {name: lid, type: u16}
      - {name: ports, type: binary,
         doc: "a u8 for each LID from a unicast one on, 255 for none; or a group's members"}
  - name: function
    doc: A PCI function. A virtual one has only ADDRESS and DEVICE.
    attributes:
      - {name: pad, type: pad}
      - {name: address, type: string, doc: as in sysfs}
      - {name: device, type: string, doc: the name that a bind gives}
      - {name: generation, type: u8, doc: of its link at best}
      - {name: width, type: u8, doc: likewise}
      - {name: most-generation, type: u8, doc: "that the link trains to, or 0"}
      - {name: most-width, type: u8, doc: likewise}
      - {name: fallen, type: flag, doc: off the bus}
  - name: host-fault
    doc: >-
      What an adapter does to its programs. Each count is of user space's calls from now on, of
      which the last fails; 0 is for none.
    attributes:
      - {name: pad, type: pad}
      - {name: registration, type: u32, doc: a count}
      - {name: qp-creation, type: u32, doc: a count}
      - {name: qpn, type: u32, doc: a QP to put in Error now}
  - name: clock
    doc: Of a timed fabric. include/softib/timing.h has the details of this and the next three.
    attributes:
      - {name: pad, type: pad}
      - {name: time-ns, type: u64}
      - {name: window-ns, type: u64}
      - {name: waited-ns, type: u64, doc: of the wall clock}
      - {name: packet-hops, type: u64}
      - {name: slowdown, type: u32, doc: unless it jumps from event to event}
      - {name: behind, type: flag}
  - name: traffic
    doc: Synthetic flows. A request needs DURATION_NS.
    attributes:
      - {name: pad, type: pad}
      - {name: duration-ns, type: u64}
      - {name: seed, type: u64}
      - {name: most-mbps, type: u32}
      - {name: payload-bytes, type: u16}
      - {name: elapsed-ns, type: u64}
      - {name: measured-ns, type: u64}
      - {name: ended, type: flag}
      - {name: lost-host, type: flag}
      - {name: deadlock-ns, type: u64, doc: if there was one}
      - {name: ring-length, type: u32, doc: likewise}
  - name: flow
    doc: A request needs FROM_GUID and TO_GUID.
    attributes:
      - {name: pad, type: pad}
      - {name: from-guid, type: u64}
      - {name: from-port-num, type: u8}
      - {name: to-guid, type: u64}
      - {name: to-port-num, type: u8}
      - {name: sl, type: u8}
      - {name: follows, type: u32, doc: a flow's index}
      - {name: ahead-bytes, type: u32}
      - {name: bytes, type: u64}
      - {name: latency-ns, type: u64}
      - {name: longest-ns, type: u64}
      - {name: lost, type: u64}
      - {name: notifications, type: u64}
  - name: hop
    doc: A lane in a deadlock's ring.
    attributes:
      - {name: pad, type: pad}
      - {name: node-guid, type: u64}
      - {name: port-num, type: u8}
      - {name: vl, type: u8}

  - name: node-request
    subset-of: node
    attributes: [{name: guid}, {name: type}, {name: port-count}, {name: description},
                 {name: sys-image-guid}, {name: vendor-id}, {name: device-id}, {name: revision},
                 {name: enhanced-port0}]
  - name: port-request
    subset-of: port
    attributes: [{name: node}, {name: num}, {name: guid}, {name: lid}, {name: lmc}]
  - name: cable-request
    subset-of: port
    attributes: [{name: node}, {name: num}, {name: peer-node}, {name: peer-num}, {name: width},
                 {name: speed}]
  - name: counter-request
    subset-of: counter
    attributes: [{name: name}, {name: value}, {name: op}]
  - name: ping-request
    subset-of: ping
    attributes: [{name: to-guid}, {name: to-port-num}, {name: timeout-ms}, {name: attempts},
                 {name: pkey}, {name: sl}, {name: dlid}]
  - name: remote-request
    subset-of: remote
    attributes: [{name: listen-address}, {name: listen-port}, {name: peer-address},
                 {name: peer-port}, {name: ifindex}]
  - name: routes-request
    subset-of: routes
    attributes: [{name: next}, {name: alone}]
  - name: function-request
    subset-of: function
    attributes: [{name: most-generation}, {name: most-width}, {name: fallen}]
  - name: traffic-request
    subset-of: traffic
    attributes: [{name: duration-ns}, {name: seed}, {name: most-mbps}, {name: payload-bytes}]
  - name: flow-request
    subset-of: flow
    attributes: [{name: from-guid}, {name: from-port-num}, {name: to-guid}, {name: to-port-num},
                 {name: sl}, {name: follows}, {name: ahead-bytes}]

operations:
  name-prefix: softib-nl-cmd-
  list:
    - name: fabric-get
      doc: replies with GENERATION, NODE_COUNT, DEFAULTS, EVENT_COUNT, INCIDENT_COUNT and any CLOCK
      attribute-set: main
      do:
        reply: {attributes: [generation, node-count, defaults, event-count, incident-count, clock]}
    - name: node-get
      doc: >-
        dumps a NODE in each message: of all nodes, of those of each NODE_GUID that exists, or of
        those that a SEARCH finds
      attribute-set: main
      dump: {request: {attributes: [node-guid, search]}, reply: {attributes: [node]}}
    - name: port-get
      doc: >-
        dumps a PORT in each message: of all nodes, or of those of each NODE_GUID that exists
      attribute-set: main
      dump: {request: {attributes: [node-guid]}, reply: {attributes: [port]}}
    - name: load-begin
      doc: >-
        starts to stage a fabric, with optional DEFAULTS. It belongs to the socket, replaces one
        that the socket staged before, and is dropped when the socket closes or a record is refused
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [defaults]}}
    - name: load-add
      doc: stages any number of NODE, PORT and CABLE, in order
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node, port, cable]}}
    - name: load-commit
      doc: >-
        replaces the fabric with the staged one, and attaches the CA of each ATTACH, in order. A
        DEVICE names the one before it
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [attach, device]}}
    - name: attach
      doc: >-
        makes the CA NODE_GUID a Linux device, named DEVICE if that is given; replies with DEVICE
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, device]}, reply: {attributes: [device]}}
    - name: detach
      doc: removes the Linux device of NODE_GUID
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid]}}
    - name: link-set
      doc: >-
        plugs or pulls, as PLUGGED says, the cable of NODE_GUID's PORT_NUM, or without PORT_NUM all
        of the node's cables. With DRAIN the pull is the node's, and plugging undoes no other.
        Pulling all is always the node's
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, plugged, drain]}}
    - name: fault-set
      doc: gives the cable of NODE_GUID's PORT_NUM the FAULT, or without one clears it
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, fault]}}
    - name: counter-get
      doc: replies with each COUNTER of NODE_GUID's PORT_NUM
      attribute-set: main
      do: {request: {attributes: [node-guid, port-num]}, reply: {attributes: [counter]}}
    - name: counter-set
      doc: applies each COUNTER to that port, or none
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, counter]}}
    - name: capture-start
      doc: >-
        sends the socket the packets on the cable of NODE_GUID's PORT_NUM. A socket has one capture,
        which ends when it closes
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num]}}
    - name: capture-stop
      doc: ends the socket's capture, if it has one
      attribute-set: main
      flags: [admin-perm]
      do: {}
    - name: capture-packet
      doc: >-
        from the server, a CAPTURE with a packet. Packets are lost while the socket's receive buffer
        is over half full
      attribute-set: main
      event: {attributes: [capture]}
    - name: capture-end
      doc: >-
        from the server, the last CAPTURE, with only LOST, after a stop or because the fabric has
        gone
      attribute-set: main
      event: {attributes: [capture]}
    - name: ping
      doc: >-
        has NODE_GUID's agent ask the SA for a path, as PING says, and ping along it. Without
        PORT_NUM, from its first Active port
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, ping]}}
    - name: ping-result
      doc: >-
        from the server, a PING, with the sequence number of each ping that was accepted. It may
        come before the ACK
      attribute-set: main
      event: {attributes: [ping]}
    - name: remote-set
      doc: >-
        gives NODE_GUID's PORT_NUM, which has no cable, one to the machine that REMOTE names, in the
        socket's network namespace. Without REMOTE, removes such a cable. A commit removes them all
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, remote]}}
    - name: incident-list
      doc: dumps a recent INCIDENT in each message
      attribute-set: main
      flags: [admin-perm]
      dump: {reply: {attributes: [incident]}}
    - name: incident-totals
      doc: >-
        dumps an INCIDENT for each port and each reason that it has had, with only NODE_GUID,
        PORT_NUM, REASON and COUNT: of all nodes, or of those of each NODE_GUID that exists
      attribute-set: main
      flags: [admin-perm]
      dump: {request: {attributes: [node-guid]}, reply: {attributes: [incident]}}
    - name: routes-get
      doc: >-
        follows the switches' tables between the ports that NODE_GUID's PORT_NUM reaches, and
        replies with ROUTES. While that has NEXT, the check is to go on with a request that has it
        too
      attribute-set: main
      do: {request: {attributes: [node-guid, port-num, routes]}, reply: {attributes: [routes]}}
    - name: ping-explain
      doc: >-
        takes the request of a PING, and replies with a PING that has ERROR_TEXT if the fabric's
        state would make it fail
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, port-num, ping]}, reply: {attributes: [ping]}}
    - name: update
      doc: >-
        makes each EDIT to the live fabric, in order, or none. With MORE, only stages them for the
        socket's next UPDATE, and a refusal drops them. With DRY_RUN instead, only checks them. With
        GENERATION, fails with ESTALE if that has passed
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [edit, more, dry-run, generation]}}
    - name: event
      doc: >-
        from the server to a group, an EVENT. Those named "incident" go to the group "incidents",
        which needs CAP_NET_ADMIN, and the others to "events"
      attribute-set: main
      event: {attributes: [event]}
      mcgrp: events
    - name: tables-get
      doc: dumps a TABLE in each message, for each port that has a link and each part of a switch's routes
      attribute-set: main
      dump: {reply: {attributes: [table]}}
    - name: function-set
      doc: gives the PCI function of NODE_GUID the faults of FUNCTION, or without one clears them
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, function]}}
    - name: host-fault-set
      doc: gives the adapter of NODE_GUID what HOST_FAULT has, and leaves its other counts alone
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [node-guid, host-fault]}}
    - name: host-fault-get
      doc: replies with a HOST_FAULT that has what is left of the counts of NODE_GUID's adapter
      attribute-set: main
      do: {request: {attributes: [node-guid]}, reply: {attributes: [host-fault]}}
    - name: traffic-start
      doc: >-
        starts each FLOW, as TRAFFIC says. With MORE, only stages them for the socket's next
        TRAFFIC_START. A socket has one traffic, which ends when it closes
      attribute-set: main
      flags: [admin-perm]
      do: {request: {attributes: [flow, traffic, more]}}
    - name: traffic-stop
      doc: ends the socket's traffic before its time
      attribute-set: main
      flags: [admin-perm]
      do: {}
    - name: traffic-get
      doc: replies with the socket's TRAFFIC, and each HOP of the first deadlock in its time
      attribute-set: main
      do: {reply: {attributes: [traffic, hop]}}
    - name: flow-get
      doc: dumps a FLOW of that traffic in each message, in the order in which they were given
      attribute-set: main
      dump: {reply: {attributes: [flow]}}

mcast-groups:
  list:
    - {name: events}
    - {name: incidents}
