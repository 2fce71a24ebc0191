<?xml version="1.0" encoding="UTF-8"?>
<learner><head sortkey="sample-1">
  <candidate><personnel><language>French</language><age>16-20</age></personnel><score>25.0</score></candidate>
  <text>
    <answer1>
      <question_number>1</question_number>
      <exam_score>3.1</exam_score>
      <coded_answer>
        <p>Dear friend,</p>
        <p>She <NS type="AGV"><i>go</i><c>goes</c></NS> to school by <NS type="UD"><i>the</i></NS> bus. The café is open.</p>
        <p>I am <NS type="MD"><c>a</c></NS> student. We <NS type="TV"><i><NS type="S"><i>arive</i><c>arrive</c></NS></i><c>arrived</c></NS> <NS type="CE">in the of</NS> night.</p>
      </coded_answer>
    </answer1>
  </text>
</head></learner>
