<?xml version="1.0" encoding="UTF-8"?>
<!-- Cyclone DDS on this computer alone: it sends only from 127.0.0.1, so no other gets an answer. -->
<CycloneDDS>
  <Domain>
    <General>
      <Interfaces>
        <NetworkInterface address="127.0.0.1"/>
      </Interfaces>
      <AllowMulticast>false</AllowMulticast>
    </General>
    <Discovery>
      <ParticipantIndex>auto</ParticipantIndex>
      <MaxAutoParticipantIndex>119</MaxAutoParticipantIndex>
      <Peers>
        <Peer address="127.0.0.1"/>
      </Peers>
    </Discovery>
  </Domain>
</CycloneDDS>
