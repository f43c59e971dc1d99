<?xml version="1.0" encoding="ISO-8859-1"?>
<scenario name="Answer one question, by a key or by voice">
  <send retrans="500"><![CDATA[
    INVITE sip:line@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    From: <sip:[call_number]@[local_ip]:[local_port]>;tag=[call_number]
    To: <sip:line@[remote_ip]:[remote_port]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:sipp@[local_ip]:[local_port]>
    Max-Forwards: 70
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    o=- 1 1 IN IP4 [local_ip]
    s=-
    c=IN IP4 [media_ip]
    t=0 0
    m=audio [rtpstream_audio_port] RTP/AVP 8
    a=rtpmap:8 PCMA/8000
  ]]></send>
  <recv response="100" optional="true"/>
  <recv response="200" rrs="true"/>
  <send><![CDATA[
    ACK [next_url] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    From: <sip:[call_number]@[local_ip]:[local_port]>;tag=[call_number]
    [last_To:]
    Call-ID: [call_id]
    CSeq: 1 ACK
    Max-Forwards: 70
    Content-Length: 0
  ]]></send>
  <nop next="speak" chance="SPOKEN"/>

  <nop><action><exec rtp_stream="silence.alaw,1,8"/></action></nop>
  <pause milliseconds="500"/>
  <send retrans="500"><![CDATA[
    INFO [next_url] SIP/2.0
    Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]
    From: <sip:[call_number]@[local_ip]:[local_port]>;tag=[call_number]
    [last_To:]
    Call-ID: [call_id]
    CSeq: 2 INFO
    Max-Forwards: 70
    Content-Type: application/dtmf-relay
    Content-Length: [len]

    Signal=2
    Duration=100
  ]]></send>
  <recv response="200" next="end"/>

  <label id="speak"/>
  <nop><action><exec rtp_stream="speech.alaw,1,8"/></action></nop>

  <!-- The dialog hangs up this soon only if it has understood. -->
  <label id="end"/>
  <!-- An INFO that was sent twice is answered twice. -->
  <recv response="200" optional="true" next="end" timeout="20000"/>
  <recv request="BYE" timeout="20000"/>
  <send><![CDATA[
    SIP/2.0 200 OK
    [last_Via:]
    [last_From:]
    [last_To:]
    [last_Call-ID:]
    [last_CSeq:]
    Content-Length: 0
  ]]></send>
</scenario>
