<?xml version="1.0" encoding="UTF-8"?>
<selection id="sample">
  <writings>
    <writing id="501" level="2" unit="3">
      <learner id="42" nationality="br"/>
      <topic id="11">My family</topic>
      <date>2012-03-04 10:00:00.000</date>
      <grade>85</grade>
      <text>
        My brother <change><selection>go</selection><tag><symbol>AG</symbol><correct>goes</correct></tag></change> to school by bus. He likes <change><selection>the</selection><tag><symbol>D</symbol><correct></correct></tag></change> music very much.<br/>Yesterday we visited <change><selection></selection><tag><symbol>AR</symbol><correct>a</correct></tag></change> museum. It was fun.
      </text>
    </writing>
  </writings>
</selection>
